//! The subcommands. Each file has an `Args`, whose comment is its help, and a `run`.

mod accept;
mod add;
mod all_commands;
mod amend;
mod answer;
mod approve;
mod backup;
mod call;
mod cancel;
mod close;
mod closeout;
mod completions;
mod config;
mod connect;
mod demo;
mod diff;
mod digest;
mod disconnect;
mod dismiss;
mod do_job;
mod doctor;
mod export;
mod follow_up;
mod gate;
mod goal;
mod hook;
mod import;
mod inbox;
mod init;
mod invite;
mod issue;
mod join;
mod leave;
mod let_in;
mod list;
mod log;
mod mcp;
mod merge;
mod mission;
mod no_reviewer;
mod no_worker;
mod notify;
mod open;
mod pair;
mod pause;
mod policy_flags;
mod redact;
mod reject;
mod restore;
mod resume;
mod retry;
mod revert;
mod rule;
mod ruling;
mod run;
mod schedule;
mod search;
mod send_back;
mod serve;
mod settle;
mod share;
mod show;
mod start;
mod status;
mod step_in;
mod stop;
mod takeover;
mod task_fields;
mod tell;
mod timeline;
mod token;
mod try_out;
mod undo;
mod unlock;
mod verify;
mod waive;
mod why;
mod work;
mod worker;
mod workers;

use crate::Context;

/// Makes the subcommand enum, its dispatch and the groups of `--help` from one table.
macro_rules! commands {
    ($($heading:literal { $($variant:ident => $module:ident,)* })*) => {
        #[derive(clap::Subcommand)]
        pub enum CliCommand {
            $($($variant($module::Args),)*)*
        }

        /// Each heading, and how many of the subcommands, in order, are under it.
        pub const GROUPS: &[(&str, usize)] = &[$(($heading, [$(stringify!($variant)),*].len())),*];

        impl CliCommand {
            pub async fn run(self, context: &Context) -> anyhow::Result<()> {
                match self {
                    $($(Self::$variant(args) => Box::pin($module::run(args, context)).await,)*)*
                }
            }
        }
    };
}

commands! {
    "Get started" {
        Do => do_job,
        Start => start,
        Open => open,
        Init => init,
        Connect => connect,
        Disconnect => disconnect,
        Demo => demo,
        Status => status,
        Stop => stop,
        Serve => serve,
        Doctor => doctor,
        Commands => all_commands,
        Completions => completions,
    }
    "Look" {
        Inbox => inbox,
        List => list,
        Show => show,
        Diff => diff,
        Try => try_out,
        Search => search,
        Digest => digest,
        Log => log,
        Why => why,
    }
    "Decide" {
        Approve => approve,
        Reject => reject,
        Amend => amend,
        Undo => undo,
        Accept => accept,
        LetIn => let_in,
        Issue => issue,
        SendBack => send_back,
        Answer => answer,
        Settle => settle,
        Waive => waive,
    }
    "Steer" {
        Add => add,
        Tell => tell,
        Retry => retry,
        Cancel => cancel,
        Unlock => unlock,
        Revert => revert,
        Dismiss => dismiss,
        FollowUp => follow_up,
    }
    "Goals and workers" {
        Goal => goal,
        Schedule => schedule,
        Run => run,
        Pause => pause,
        Resume => resume,
        Merge => merge,
        Closeout => closeout,
        Timeline => timeline,
        Close => close,
        Worker => worker,
        Workers => workers,
        Mission => mission,
        Work => work,
        Takeover => takeover,
    }
    "Settings and access" {
        Config => config,
        Gate => gate,
        Rule => rule,
        Share => share,
        Invite => invite,
        Join => join,
        Leave => leave,
        Token => token,
        Pair => pair,
        Notify => notify,
    }
    "Your data" {
        Import => import,
        Export => export,
        Backup => backup,
        Restore => restore,
        Verify => verify,
        Redact => redact,
    }
    "For agents" {
        Mcp => mcp,
        Call => call,
        Hook => hook,
    }
}
