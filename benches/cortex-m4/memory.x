/* The STM32F405. The last three quarters of its flash hold the cases. */
MEMORY {
    FLASH : ORIGIN = 0x08000000, LENGTH = 256K
    RAM : ORIGIN = 0x20000000, LENGTH = 128K
}
