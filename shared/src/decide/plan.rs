//! Proposing a plan.

use std::collections::{HashMap, HashSet};

use super::{Answer, Draft};
use crate::dependencies::{dependency_places, in_dependency_order};
use crate::text::{excerpt, listed};
use crate::view::Forecast;
use crate::*;

impl Draft {
    pub(super) fn propose(&mut self, plan: Plan) -> Answer {
        if let Some(lease) = self.own_mission() {
            self.refuse_unheard(&lease, "plan_propose")?;
        }
        if plan.tasks.is_empty() {
            return self.propose_nothing(&plan);
        }
        limits::few("tasks", plan.tasks.len(), limits::PLAN_TASKS)?;
        limits::fits("brief", &plan.brief, limits::TEXT_BYTES)?;
        let mut warnings = Vec::new();
        let goal = self.goal_for(&plan, &mut warnings)?;
        self.check_pending(goal, plan.tasks.len())?;

        let first = self.next_task().0;
        let ids: Vec<TaskId> = (first..).map(TaskId).take(plan.tasks.len()).collect();
        let mut keys = HashMap::new();
        for (key, id) in plan.tasks.iter().zip(&ids).filter_map(|(draft, id)| Some((draft.key.as_deref()?.trim(), *id)))
        {
            if !key.is_empty() && keys.insert(key, id).is_some() {
                return Err(Refusal::invalid(format!(
                    "Two tasks have the `key` {:?}. Give each its own.",
                    excerpt(key, 40)
                )));
            }
        }
        let read = |draft: &TaskDraft| {
            let find = |name: &String| {
                keys.get(name.trim())
                    .copied()
                    .or_else(|| name.parse().ok().filter(|id| self.canvas.tasks.contains_key(id)))
            };
            let unknown = |name: &String| {
                Refusal::invalid(format!(
                    "`depends_on` names {:?}, which is neither a task nor a `key` of this plan. Correct it or leave it out.",
                    excerpt(name, 40)
                ))
            };
            let depends_on = draft
                .depends_on
                .iter()
                .map(|name| find(name).ok_or_else(|| unknown(name)))
                .collect::<Result<_, _>>()?;
            let read = self.read_draft(draft, depends_on)?;
            limits::given("done_when", &draft.done_when, limits::TEXT_BYTES).map(|()| read)
        };
        let tasks = plan
            .tasks
            .iter()
            .enumerate()
            .map(|(n, draft)| read(draft).map_err(|refusal| refusal.within(&format!("tasks[{n}]"))));
        let tasks: Vec<(Spec, Routing)> = tasks.collect::<Result<_, _>>()?;
        refuse_cycle(&ids, &tasks)?;
        tasks.iter().try_for_each(|(spec, _)| self.canvas.may_depend_on(goal, &spec.depends_on))?;

        for (spec, routing) in tasks {
            self.add_task(goal, spec, routing, None, None);
        }
        self.emit(Event::PlanProposed { goal, tasks: ids.clone() });
        self.explain(goal, &plan)?;
        ids.iter().for_each(|&id| self.pass_gate(id));
        warnings.extend(self.awaiting_second_approver(&ids));
        warnings.extend(self.plan_warnings(goal, &ids));
        Ok(Reply::Planned { goal, tasks: ids, warnings })
    }

    /// A planner finds that there is nothing to do, or nothing to add to the tasks that it has amended.
    fn propose_nothing(&mut self, plan: &Plan) -> Answer {
        if self.own_mission().is_none_or(|lease| lease.grant.step != Step::Plan) {
            return Err(Refusal::invalid("`tasks` is empty. Give at least one, with a title and done_when."));
        }
        if plan.note.is_blank() {
            return Err(Refusal::invalid("`tasks` is empty. Give at least one, or say in `note` why none is needed."));
        }
        let mut warnings = Vec::new();
        let goal = self.goal_for(plan, &mut warnings)?;
        self.explain(goal, plan)?;
        Ok(Reply::Planned { goal, tasks: Vec::new(), warnings })
    }

    /// Keeps what the proposer tells the person about the plan.
    fn explain(&mut self, goal: GoalId, plan: &Plan) -> Result<(), Refusal> {
        if plan.note.is_blank() && plan.assumptions.is_none() {
            return Ok(());
        }
        limits::fits("note", &plan.note, limits::TEXT_BYTES / 4)?;
        let planning = &self.canvas.goals[&goal].planning;
        // Several of a person's own agents may each have a part in one plan.
        let replaces = plan.assumptions.is_some() && (self.own_mission().is_some() || planning.reply.is_some());
        let mut assumptions = if replaces { Vec::new() } else { planning.assumptions.clone() };
        for assumption in plan.assumptions.iter().flatten().filter(|it| !it.is_blank()) {
            limits::fits("assumptions", assumption, limits::ASSUMPTION_BYTES)?;
            if !assumptions.contains(assumption) {
                assumptions.push(assumption.clone());
            }
            limits::few("assumptions", assumptions.len(), limits::ASSUMPTIONS)?;
        }
        self.emit(Event::PlanExplained { goal, assumptions });
        if !plan.note.is_blank() {
            self.note(goal, NoteKind::Summary, plan.note.clone());
        }
        Ok(())
    }

    fn goal_for(&mut self, plan: &Plan, warnings: &mut Vec<String>) -> Result<GoalId, Refusal> {
        if let Some(lease) = self.own_mission() {
            let goal = self.open_goal(lease.grant.subject)?.id;
            if GoalId::unless_title(&plan.goal, |_| false).is_some_and(|named| named != goal) {
                return Err(Refusal::forbidden(format!("Your mission is about {goal}. Propose its tasks only.")));
            }
            if lease.proposed && !plan.tasks.is_empty() {
                return Err(Refusal::conflict(
                    "A mission proposes one plan, and yours is stored. Correct it with task_amend.",
                ));
            }
            return Ok(goal);
        }
        let Some(id) = GoalId::unless_title(&plan.goal, |id| self.open_goal(id).is_ok()) else {
            limits::given("goal", &plan.goal, limits::TITLE_BYTES)?;
            let brief = Brief { intent: plan.brief.clone(), ..Brief::default() };
            return Ok(self.add_goal(plan.goal.trim().into(), brief, None));
        };
        let goal = self.open_goal(id)?;
        if !plan.brief.is_blank() && plan.brief != goal.brief.intent {
            warnings.push(format!("The brief of {id} is unchanged: only a person revises it."));
        }
        Ok(id)
    }

    /// A new goal under the canvas's gate.
    pub(super) fn add_goal(&mut self, title: Text, brief: Brief, source: Option<String>) -> GoalId {
        let (goal, policy) = (self.next_goal(), Policy { gate: self.canvas.settings.gate, ..Policy::default() });
        self.emit(Event::GoalCreated { goal, title, brief, policy, governed: false, job: false, source });
        goal
    }

    pub(super) fn next_goal(&self) -> GoalId {
        GoalId(self.canvas.goals.len() as u32 + 1)
    }

    pub(super) fn next_task(&self) -> TaskId {
        TaskId(self.canvas.tasks.len() as u32 + 1)
    }

    pub(super) fn add_task(
        &mut self,
        goal: GoalId,
        spec: Spec,
        routing: Routing,
        source: Option<String>,
        bring_in: Option<String>,
    ) -> TaskId {
        let task = self.next_task();
        self.emit(Event::TaskProposed { task, goal, revision: spec.revision(), spec, routing, source, bring_in });
        task
    }

    /// A plan of one task that Tandem words.
    pub(super) fn add_lone_task(&mut self, goal: GoalId, spec: Spec, bring_in: Option<String>) -> TaskId {
        let task = self.add_task(goal, spec, Routing::default(), None, bring_in);
        self.emit(Event::PlanProposed { goal, tasks: vec![task] });
        task
    }

    pub(super) fn read_draft(&self, draft: &TaskDraft, depends_on: Vec<TaskId>) -> Result<(Spec, Routing), Refusal> {
        let TaskDraft { title, done_when, body, files, priority, difficulty, check, assignee, security, .. } =
            draft.clone();
        let edit = TaskEdit {
            title: Some(title),
            done_when: Some(done_when),
            body: Some(body),
            files: Some(files),
            depends_on: Some(depends_on),
            check,
            priority,
            difficulty,
            assignee,
            security: Some(security),
        };
        self.edited(Spec::default(), Routing::default(), edit)
    }

    /// Keeps a looping agent from flooding the inbox.
    pub(super) fn check_pending(&self, goal: GoalId, adding: usize) -> Result<(), Refusal> {
        if self.actor.rights.decides() {
            return Ok(());
        }
        let within = |same: &dyn Fn(&Actor) -> bool, most_tasks: usize, most_plans: usize| {
            let pending = self
                .canvas
                .tasks_in(StateName::Proposed)
                .filter(|task| task.source.is_none() && same(&task.proposed_by));
            let goals: Vec<GoalId> = pending.map(|task| task.goal).collect();
            goals.len() + adding <= most_tasks
                && goals.iter().chain([&goal]).collect::<HashSet<_>>().len() <= most_plans
        };
        let of_credential = |by: &Actor| by.credential == self.actor.credential;
        if within(&|by| by.is(&self.actor), limits::PENDING_TASKS_PER_AGENT, limits::PENDING_PLANS_PER_AGENT)
            && within(&of_credential, limits::PENDING_TASKS_PER_CREDENTIAL, limits::PENDING_PLANS_PER_CREDENTIAL)
        {
            return Ok(());
        }
        Err(Refusal::new(
            Code::RateLimited,
            "Too many of your proposals await a decision. Wait for the person with queue_next, or withdraw some with task_amend.",
        ))
    }

    fn plan_warnings(&self, goal: GoalId, new: &[TaskId]) -> Vec<String> {
        let tasks = || new.iter().map(|id| &self.canvas.tasks[id]);
        let mut warnings = Vec::new();
        let unlocked: Vec<TaskId> = tasks().filter(|task| task.spec.files.is_empty()).map(|task| task.id).collect();
        if !unlocked.is_empty() {
            let how = if self.actor.rights.decides() { "`tandem amend --files`" } else { "task_amend" };
            warnings.push(format!(
                "No files are named for {}, so nothing is locked. Add them with {how}.",
                listed(unlocked)
            ));
        }
        let unprovable = listed(tasks().filter(|task| task.spec.check.is_none()).map(|task| task.id));
        if !unprovable.is_empty() {
            let how = if self.actor.rights.decides() { "`tandem amend --check`" } else { "task_amend" };
            warnings.push(format!(
                "No `check` is given for {unprovable}, so nothing can prove the done condition. With {how}, add a \
                 command that fails today and passes once the task is done."
            ));
        }
        let ended = |id: &TaskId| matches!(self.canvas.tasks[id].state, State::Rejected | State::Cancelled);
        let stranded: Vec<TaskId> =
            tasks().filter(|task| task.spec.depends_on.iter().any(ended)).map(|task| task.id).collect();
        if !stranded.is_empty() {
            warnings
                .push(format!("A dependency of {} was rejected or cancelled. Amend `depends_on`.", listed(stranded)));
        }
        let unmerged = |waiting| if let Waiting::Unmerged { task, goal } = waiting { Some((task, goal)) } else { None };
        if let Some((task, other)) = tasks().flat_map(|task| self.canvas.waiting_on(task)).find_map(unmerged) {
            warnings.push(format!(
                "{task} is done, but its code is only on the branch of {other}. What depends on it waits until that is \
                 merged, or until a person runs `tandem run {goal} --after {other}`."
            ));
        }
        let open = self.canvas.open_tasks_of(goal).rev().take(2 * limits::PLAN_TASKS);
        let mut open: Vec<(TaskId, &Spec)> = open.map(|task| (task.id, &task.spec)).collect();
        open.reverse();
        let clashes =
            Forecast::of(open, &self.canvas.settings).clashes.into_iter().filter(|clash| new.contains(&clash.tasks[1]));
        warnings.extend(clashes.take(10).map(|view::Clash { tasks: [a, b], file }| {
            format!(
                "{a} and {b} share {file} and neither depends on the other, so they run one at a time in any order."
            )
        }));
        warnings
    }
}

pub(super) fn refuse_cycle(ids: &[TaskId], tasks: &[(Spec, Routing)]) -> Result<(), Refusal> {
    let specs: Vec<(TaskId, &Spec)> = ids.iter().copied().zip(tasks.iter().map(|(spec, _)| spec)).collect();
    let ordered: HashSet<usize> = in_dependency_order(&dependency_places(&specs)).into_iter().collect();
    if ordered.len() == specs.len() {
        return Ok(());
    }
    let stuck =
        (0..specs.len()).filter(|n| !ordered.contains(n)).map(|n| format!("{:?}", excerpt(&specs[n].1.title, 40)));
    Err(Refusal::invalid(format!(
        "`depends_on` makes a cycle that holds up {}. Remove one of its links.",
        listed(stuck)
    )))
}
