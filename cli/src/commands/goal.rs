use anyhow::bail;
use client::{Access, CanvasClient};
use local::Failure;
use shared::{Brief, Command, GoalAmendment, GoalId, GoalTerms, Policy, Reply, StackWait, Text};

use super::policy_flags::PolicyFlags;
use super::ruling::print_standing;
use super::{no_reviewer, no_worker};
use crate::Context;

/// Say what you want, and have a worker plan it
///
/// The plan arrives in your inbox. Once you approve it, the workers build it on the goal's own branch.
#[derive(clap::Args)]
pub struct Args {
    /// What you want, or a GitHub issue's address. Every mission gets it verbatim; `-` reads it from stdin
    #[arg(required_unless_present = "amend")]
    text: Option<String>,
    #[command(flatten)]
    brief: BriefFlags,
    /// Leave the planning to you or your own agents
    #[arg(long, conflicts_with = "amend")]
    no_plan: bool,
    /// Change this goal's brief or policy instead of making a new one
    #[arg(long, value_name = "GOAL")]
    amend: Option<GoalId>,
    #[command(flatten)]
    policy: PolicyFlags,
}

#[derive(clap::Args)]
pub(super) struct BriefFlags {
    /// A short name [default: the start of the text]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// What will be true when it is done
    #[arg(long, value_name = "TEXT")]
    outcome: Option<String>,
    /// Something that the work must respect; repeat it for more
    #[arg(long, value_name = "TEXT")]
    constraint: Vec<String>,
}

pub async fn run(mut args: Args, context: &Context) -> anyhow::Result<()> {
    // Other tools have these as subcommands. Here each would be a brief, which a model is paid to plan.
    let is_lookup = |text: &&str| {
        matches!(*text, "list" | "ls" | "show" | "status") || GoalId::unless_title(text, |_| false).is_some()
    };
    if let Some(text) = args.text.as_deref().filter(is_lookup) {
        let hint = "`tandem list --goals` lists goals, and `tandem show G-1` shows one.";
        return Err(Failure::usage(format!("{text:?} does not say what a new goal is.")).hint(hint).into());
    }
    let canvas = context.canvas(Access::Person).await?;
    if args.text.as_deref() == Some("-") {
        args.text = Some(std::io::read_to_string(std::io::stdin())?);
    }
    match args.amend {
        Some(id) => amend(id, args, context, &canvas).await,
        None => create(args, context, &canvas).await,
    }
}

async fn create(args: Args, context: &Context, canvas: &CanvasClient) -> anyhow::Result<()> {
    let (brief, plan) = (args.brief.revise(args.text.as_deref(), Brief::default()), !args.no_plan);
    let settings = canvas.view().await?.settings;
    let mut policy = args.policy.applied_to(Policy::of_new_goal(&settings, plan));
    if plan {
        policy = no_reviewer::settle(context, canvas, policy, args.policy.review.or(settings.review)).await?;
    }
    let reply = canvas.command(Command::NewGoal { title: args.brief.title(), brief, policy: Some(policy), plan });
    let Reply::Planned { goal: id, warnings, .. } = reply.await? else {
        bail!("The server did not answer with a goal.")
    };
    let goal = canvas.goal(id).await?;
    context.print(&goal, || match plan {
        true if let Some(wait @ (StackWait::Run(_) | StackWait::Built(_))) = goal.waits_for => {
            format!("{id} {wait}. Its plan will then be in `tandem inbox`.")
        }
        true => format!("{id} waits for a planner. Its plan will be in `tandem inbox`."),
        false => format!("Made {id}. Add to it with `tandem add TITLE --goal {id} --done-when TEXT`."),
    })?;
    warnings.iter().for_each(local::terminal::note);
    if plan {
        no_worker::mention_with_models(context, canvas, &goal.policy).await;
    }
    Ok(())
}

async fn amend(id: GoalId, args: Args, context: &Context, canvas: &CanvasClient) -> anyhow::Result<()> {
    let goal = canvas.goal(id).await?;
    let wanted = GoalTerms {
        title: args.brief.title().unwrap_or_else(|| goal.title.clone()),
        brief: args.brief.revise(args.text.as_deref(), goal.brief.clone()),
        policy: args.policy.applied_to(goal.policy.clone()),
    };
    let amendment = GoalAmendment::between(id, goal.terms(), wanted);
    let policy = amendment.policy.clone();
    canvas.command(Command::AmendGoal(amendment)).await?;
    print_standing(context, canvas, id.into()).await?;
    if let Some(policy) = policy.filter(|_| goal.running) {
        no_worker::mention_with_models(context, canvas, &policy).await;
    }
    Ok(())
}

impl BriefFlags {
    pub fn title(&self) -> Option<Text> {
        self.title.as_deref().map(Text::from)
    }

    pub fn revise(&self, intent: Option<&str>, brief: Brief) -> Brief {
        let constraints = self.constraint.iter().map(|constraint| constraint.as_str().into());
        Brief {
            intent: intent.map_or(brief.intent, Text::from),
            outcome: self.outcome.as_deref().map_or(brief.outcome, Text::from),
            constraints: if self.constraint.is_empty() { brief.constraints } else { constraints.collect() },
        }
    }
}
