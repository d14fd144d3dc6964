//! Redacts a judge's shell command for storage.

/// The name of the program that a shell `command` starts. Its directory, its arguments and the variables that are set
/// for it are left out, as they may hold secrets.
pub fn extract_program_name(command: &str) -> String {
    let program = shlex::Shlex::new(command).find(|word| !word.contains('=')).unwrap_or_default();
    let program = program.split(|character: char| character.is_whitespace() || ";|&<>".contains(character)).next();
    program.and_then(|path| path.rsplit('/').next()).unwrap_or_default().to_owned()
}
