use clap_complete::Shell;

use crate::Context;

/// Print a shell's completion script
///
/// For bash: tandem completions bash > ~/.local/share/bash-completion/completions/tandem
#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::cli::command(), "tandem", &mut script);
    let script = String::from_utf8(script)?;
    context.print(&serde_json::json!({"script": script}), || &script)
}
