//! The `plait` command.

fn main() -> std::process::ExitCode {
    plait::main()
}
