fn main() -> std::process::ExitCode {
    gradsweep::cli::main()
}
