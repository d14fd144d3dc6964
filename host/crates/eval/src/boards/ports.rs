//! Enumerates serial ports without opening them.

use ambler_kernel::protocol::{USB_PRODUCT_ID_RP2040, USB_PRODUCT_ID_RP2350, USB_SERIAL_PREFIX, USB_VENDOR_ID};
use serialport::{SerialPortInfo, SerialPortType};

/// A serial port on USB.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// The path that opens it.
    pub path: String,
    /// The device's product name and USB IDs.
    pub description: String,
    /// Whether the USB IDs and serial number are those of Ambler's firmware. Writing to another device could disrupt
    /// it.
    pub is_board: bool,
}

impl Port {
    fn from_usb(SerialPortInfo { port_name, port_type }: SerialPortInfo) -> Option<Self> {
        let SerialPortType::UsbPort(usb) = port_type else { return None };
        let has_serial_prefix =
            usb.serial_number.is_some_and(|serial| serial.to_uppercase().starts_with(USB_SERIAL_PREFIX));
        let description = format!(
            "{} (USB {:04x}:{:04x})",
            usb.product.as_deref().unwrap_or("unnamed").escape_debug(),
            usb.vid,
            usb.pid
        );
        // macOS lists each device twice. Opening the `tty.` path blocks on carrier detect, and the `cu.` path does not.
        (!port_name.starts_with("/dev/tty.")).then_some(Self {
            path: port_name,
            description,
            is_board: has_serial_prefix
                && usb.vid == USB_VENDOR_ID
                && [USB_PRODUCT_ID_RP2040, USB_PRODUCT_ID_RP2350].contains(&usb.pid),
        })
    }
}

/// This machine's serial ports on USB.
pub fn list_ports() -> std::io::Result<Vec<Port>> {
    Ok(serialport::available_ports()?.into_iter().filter_map(Port::from_usb).collect())
}

#[cfg(test)]
mod tests {
    use serialport::UsbPortInfo;

    use super::*;

    #[test]
    fn a_board_needs_matching_usb_ids_and_serial_prefix() {
        let is_board = |(vid, pid), serial: Option<&str>| {
            let usb =
                UsbPortInfo { vid, pid, serial_number: serial.map(String::from), manufacturer: None, product: None };
            Port::from_usb(SerialPortInfo { port_name: "COM3".into(), port_type: SerialPortType::UsbPort(usb) })
                .unwrap()
                .is_board
        };
        for ids in [(0x2E8A, 0x000A), (0x2E8A, 0x0009)] {
            assert!(is_board(ids, Some("AMBLER00C0FFEE")));
            // Any other program on a Pico has the same IDs.
            assert!(!is_board(ids, Some("E660C0D1C73D5E39")) && !is_board(ids, None));
        }
        assert!(!is_board((0x0403, 0x6001), Some("AMBLER00C0FFEE")));
    }
}
