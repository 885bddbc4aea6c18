//! What finished work still has to pass, and the commands that check it.

use crate::*;

/// Changes to these ask for a security review in every project, as do those to agents' own files.
const RISKY_PATHS: [&str; 22] = [
    ".github/workflows",
    ".github/actions",
    ".gitlab-ci.yml",
    ".ci",
    ".circleci",
    ".buildkite",
    "**/Jenkinsfile",
    "**/Dockerfile*",
    ".gitmodules",
    "**/Cargo.toml",
    "**/package.json",
    "**/pyproject.toml",
    "**/requirements*.txt",
    "**/go.mod",
    "**/go.sum",
    "**/Gemfile",
    "**/pom.xml",
    "**/build.gradle*",
    "**/composer.json",
    "**/*.csproj",
    "**/*.lock",
    "**/*-lock.*",
];

/// In a goal of no more tasks, a run for each costs less than a review of broken work.
const FEW_TASKS: u32 = 3;

impl Canvas {
    /// The next thing that a task's finished work has to pass.
    pub fn hurdle_of_task(&self, task: &Task) -> Option<Hurdle> {
        let Goal { policy, running, .. } = &*self.goals[&task.goal];
        if task.owes_own_check() || !running {
            return task.owes_own_check().then_some(Hurdle::Check);
        }
        let hurdle = first_uncleared(
            &task.trail,
            &[
                (Hurdle::Review, policy.review),
                (
                    Hurdle::Security,
                    policy.review
                        && policy.security
                        && task.work.as_ref().is_some_and(|work| self.is_risky(task, work)),
                ),
                (Hurdle::Acceptance, policy.accept),
            ],
        )?;
        // The merge train runs the checks in any case. Before a review they spare the reviewer broken work.
        let unchecked = !task.trail.cleared.contains(&Hurdle::Check) && !self.first_checks_of(task).is_empty();
        Some(if unchecked { Hurdle::Check } else { hurdle })
    }

    pub fn hurdle_of_goal(&self, goal: &Goal) -> Option<Hurdle> {
        first_uncleared(
            &goal.trail,
            &[(Hurdle::Audit, goal.policy.audit), (Hurdle::Assessment, goal.policy.orchestrate)],
        )
        .filter(|_| goal.running)
    }

    /// The commands that a task's work must pass: its proof and the canvas's.
    pub(crate) fn checks_of(&self, task: &Task) -> Vec<Text> {
        let Some(work) = &task.work else { return Vec::new() };
        if task.trail.cleared.contains(&Hurdle::GreenChecks) {
            return Vec::new();
        }
        // Where no worker runs the goal, the canvas's checks wait for Merge.
        if !self.goals[&task.goal].running {
            return task.approved_check().cloned().into_iter().collect();
        }
        let mut checks: Vec<Text> =
            task.proof_command().cloned().into_iter().chain(self.settings.checks_for(&work.files)).collect();
        checks.dedup();
        checks
    }

    /// Those of them that run before its review.
    fn first_checks_of(&self, task: &Task) -> Vec<Text> {
        let mut checks = self.checks_of(task);
        let deferred = self.settings.check.as_ref().filter(|_| task.defers_check);
        checks.retain(|check| Some(check) != deferred || Some(check) == task.proof_command());
        checks
    }

    /// Whether work that was just completed is to share a run of the canvas's `check` with other tasks, in place of
    /// having one before its review.
    pub(crate) fn shares_check(&self, task: &Task) -> bool {
        let counts = self.counts_of(task.goal);
        let Goal { policy, running, .. } = &*self.goals[&task.goal];
        // A person is not asked to accept work that may be broken.
        *running
            && !policy.accept
            && self.settings.check.is_some()
            && counts.planned() > FEW_TASKS
            && counts.claimed + counts.in_review + counts.merging > 1
            && !task.has_failed_a_check()
            && self.hurdle_of_task(task) == Some(Hurdle::Check)
    }

    /// The commands that a mission runs, if its step checks. A waiver leaves none.
    pub(crate) fn checks_of_mission(&self, grant: &Grant) -> Result<Vec<Text>, Refusal> {
        Ok(match (grant.subject, grant.step) {
            (subject, _) if self.trail(subject)?.cleared.contains(&Hurdle::GreenChecks) => Vec::new(),
            (Subject::Task(_), Step::Revert) => self.settings.check.iter().cloned().collect(),
            (Subject::Task(id), Step::Check) => self.first_checks_of(self.task(id)?),
            (Subject::Task(id), _) => self.checks_of(self.task(id)?),
            (Subject::Goal(_), Step::Trial | Step::Deliver) => self.settings.full_checks(),
            (Subject::Goal(_), _) => Vec::new(),
        })
    }

    pub(crate) fn is_risky(&self, task: &Task, work: &Work) -> bool {
        let usual = RISKY_PATHS.map(|path| LockPath::from(path.to_owned()));
        let mut changed = work.files.iter().cloned().map(LockPath::from);
        task.routing.security
            || work.steers_agents
            || work.files.iter().any(|file| is_agent_file(file))
            || changed.any(|file| covered(usual.iter().chain(&self.settings.security_paths), &file))
    }
}

/// The first hurdle that is asked for and not cleared. An open finding asks for the step that raised it.
fn first_uncleared(trail: &Trail, hurdles: &[(Hurdle, bool)]) -> Option<Hurdle> {
    let objected = |hurdle: Hurdle| trail.open_findings().any(|finding| Some(finding.step) == hurdle.step());
    let stands = |&&(hurdle, asked): &&(Hurdle, bool)| objected(hurdle) || asked && !trail.cleared.contains(&hurdle);
    hurdles.iter().find(stands).map(|&(hurdle, _)| hurdle)
}
