fn main() -> std::process::ExitCode {
    // SAFETY: no thread has been started yet.
    unsafe { local::config::take_database_variable() };
    tandem::cli::main()
}
