//! The firmware images, under QEMU. These tests need the Rust targets and the emulators, so `.ci/run` selects them with
//! `cargo test --test commands -- --ignored boards`. A shell stub replaces probe-rs, which needs a debug probe.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::sync::LazyLock;

use ambler::cli::firmware::{BOARDS, Image};
use ambler::evaluate::boards::BoardClient;

use super::*;

/// Each board's ELF file, in the order of `BOARDS`.
static IMAGES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let env = TestEnvironment::new();
    let build = |name| {
        env.build_command(&format!("node flash --no-flash --board {name} --source"))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
            .output()
    };
    BOARDS
        .iter()
        .map(|board| CommandOutput::from(build(board.name).unwrap()).assert_ok().lines().next().unwrap().to_owned())
        .collect()
});

fn get_image_path(name: &str) -> &'static str {
    &IMAGES[BOARDS.iter().position(|board| board.name == name).unwrap()]
}

/// Returns the QEMU process and the path of its pty.
fn start_emulator(name: &str) -> (ChildGuard, String) {
    let (program, machine) = match name {
        // USART3 is the third serial port.
        "stm32f405" => ("qemu-system-arm", "netduinoplus2 -serial null -serial null"),
        "qemu-m0" => ("qemu-system-arm", "microbit -global nrf51-soc.sram-size=32768"),
        _ => ("qemu-system-riscv32", "virt -bios none"),
    };
    let flags = format!("-M {machine} -display none -monitor none -serial pty -kernel");
    let mut child =
        Command::new(program).args(flags.split(' ')).arg(get_image_path(name)).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (ChildGuard(Some(child)), line.split(' ').find(|token| token.starts_with("/dev/")).unwrap().to_owned())
}

#[test]
#[ignore = "needs QEMU and cross targets"]
fn emulated_targets_pass_golden_traces_within_ram_limit() {
    for (name, trace_count, description) in [
        ("stm32f405", 48, "stm32f405 at 16 MHz\n"),
        ("qemu-rv32", 48, "qemu-rv32\n"),
        ("qemu-m0", 46, "without the autoencoder\n"),
    ] {
        let (_emulator, port) = start_emulator(name);
        let text = TestEnvironment::new().run(&format!("node check --node {port}")).assert_ok();
        assert!(text.contains(description) && text.contains(&format!(" {trace_count} golden traces")), "{text}");

        let (board, stack_bytes) = (
            BOARDS.iter().find(|board| board.name == name).unwrap(),
            BoardClient::open(&port).unwrap().description().capabilities.peak_stack_bytes,
        );
        let image = Image::read(get_image_path(name).as_ref(), board).unwrap();
        let ram_bytes = image.static_bytes + stack_bytes;
        assert!(
            stack_bytes > 10_000 && ram_bytes <= 96_000.min(board.ram.len() as u32 - 1024),
            "{name}: {stack_bytes} of {ram_bytes} bytes"
        );
    }
}

#[test]
#[ignore = "needs QEMU and cross targets"]
fn dynamic_run_matches_host_digest_even_if_an_emulator_is_killed() {
    let env = TestEnvironment::with_dynamic_run(7);
    let [(_arm, arm_port), (riscv, riscv_port)] = ["stm32f405", "qemu-rv32"].map(start_emulator);
    let command = |directory| {
        format!(
            "run --out {directory} --iterations 7 {SMALL} --map dynamic {QUICK_TRAINING} --threads 0 --node {arm_port} --node {riscv_port}"
        )
    };
    let check_run = |directory, stderr: &str| {
        let counts = [&*arm_port, &riscv_port, "this machine"].map(|evaluator| parse_accepted_count(stderr, evaluator));
        assert!(counts[0] > 0 && counts[1] > 0 && counts[0] + counts[1] == 280, "{stderr}");
        assert_eq!(env.get_digest(directory), env.get_digest("run"));
    };
    check_run("whole", &env.run(&command("whole")).stderr);

    let mut process = ChildGuard(Some(env.build_command(&command("killed")).spawn().unwrap()));
    wait_until(|| env.path("killed/run.sqlite").exists() && to_f64(&env.get_status("killed")["iterations"]) > 0.0);
    drop(riscv);
    let stderr = process.stderr_lines().collect::<Vec<_>>().join("\n");
    assert!(stderr.contains(&format!("{riscv_port} is disconnected")), "{stderr}");
    check_run("killed", &stderr);
}

#[test]
#[ignore = "needs cross targets"]
fn images_fit_in_flash_and_pico_uf2_files_are_bootable() {
    for (board, path) in BOARDS.iter().zip(&*IMAGES) {
        assert!(Image::read(path.as_ref(), board).unwrap().flash_bytes() <= 128_000, "{}", board.name);
    }
    let read_u32 = |bytes: &[u8], index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
    for (name, family, vector_table) in [("pico", 0xE48B_FF56, 64), ("pico2", 0xE48B_FF59, 0)] {
        let (mut file, mut flash) = (std::fs::read(get_image_path(name).replace(".elf", ".uf2")).unwrap(), Vec::new());
        if name == "pico2" {
            // The block that picotool adds for erratum RP2350-E10.
            let block: Vec<_> = file.drain(..512).collect();
            let expected =
                [0x0A32_4655, 0x9E5D_5157, 0xA000, 0x10FF_FF00, 256, 0, 2, 0xE48B_FF57, 0x9957_E304, 0x0AB1_6F30];
            assert_eq!([0, 1, 2, 3, 4, 5, 6, 7, 72, 127].map(|index| read_u32(&block, index)), expected);
            assert!(block[32..288] == [0xEF; 256] && block[292..508] == [0; 216]);
        }
        for (block, block_index) in file.chunks(512).zip(0..) {
            let expected = [
                0x0A32_4655,
                0x9E5D_5157,
                0x2000,
                0x1000_0000 + 256 * block_index,
                256,
                block_index,
                file.len() as u32 / 512,
                family,
                0x0AB1_6F30,
            ];
            assert_eq!([0, 1, 2, 3, 4, 5, 6, 7, 127].map(|index| read_u32(block, index)), expected);
            flash.extend(&block[32..288]);
        }
        // The initial stack pointer and the reset vector.
        assert!((0x2004_0000..=0x2008_0000).contains(&read_u32(&flash, vector_table)));
        assert!((0x1000_0000..0x1000_0000 + flash.len() as u32).contains(&read_u32(&flash, vector_table + 1)));
        // The RP2040 boot ROM requires the second-stage checksum, and the RP2350 boot ROM a block start marker.
        match name {
            "pico" => {
                assert_eq!(crc::Crc::<u32>::new(&crc::CRC_32_MPEG_2).checksum(&flash[..252]), read_u32(&flash, 63))
            }
            _ => assert!((0..1024).any(|index| read_u32(&flash, index) == 0xFFFF_DED3)),
        }
    }
}

#[test]
#[ignore = "needs cross targets"]
fn flash_reports_missing_tools_and_rejects_mismatched_image() {
    let env = TestEnvironment::new();
    std::fs::copy(get_image_path("pico"), env.path("node.elf")).unwrap();
    let flash = |flags: &str| {
        CommandOutput::from(
            env.build_command(&format!("node flash {flags}")).env("PATH", env.path("")).output().unwrap(),
        )
    };
    let write_stub = |name: &str, script: &str| {
        env.write(name, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(env.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    };
    let stub_probe_list = |list: &str| {
        write_stub("probe-rs", &format!("if [ $1 = list ]; then printf '{list}'; else echo \"$@\" >> calls; fi"))
    };

    flash("--board pico2 --image node.elf").assert_error(2, "this image is for pico, not pico2");
    flash("--board pico").assert_error(2, "name one with --source");
    flash("--board pico --image node.elf").assert_error(1, "cargo install --locked probe-rs-tools");
    assert!(env.path("pico.uf2").exists());
    stub_probe_list("No debug probes were found.\\n");
    flash("--board pico --image node.elf").assert_error(1, "no debug probe is plugged in");
    flash("--board pico --image probe-rs").assert_error(2, "expected a 32-bit ELF file");
    stub_probe_list("The following debug probes were found:\\n[0]: A -- 2e8a:000c:1\\n[1]: B -- 0483:374b:2\\n");
    flash("--board pico --image node.elf").assert_error(2, "choose a probe with --probe");
    flash("--board pico --image node.elf --probe 2e8a:000c").assert_ok();
    let calls =
        "download --chip RP2040 --probe 2e8a:000c --verify -- node.elf\nreset --chip RP2040 --probe 2e8a:000c\n";
    assert_eq!(env.read("calls"), calls);

    env.write("Cargo.toml", "name = \"ambler-firmware\"");
    write_stub("rustc", "echo /no/such/directory");
    flash("--board pico").assert_error(1, "rustup target add thumbv6m-none-eabi");
}
