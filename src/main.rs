fn main() -> std::process::ExitCode {
    abbe::cli::main(&abbe::build::Registry::default())
}
