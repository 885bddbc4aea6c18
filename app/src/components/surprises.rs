//! Where a task's work differs from its plan, and the way to let in what was left out.

use leptos::prelude::*;
use serde::Serialize;
use shared::view::TaskSurprises;
use shared::{Command, Control, TaskId};

use super::act::Question;
use super::controls::Offered;
use super::links::IdLink;
use super::listing::Listing;
use crate::ui::*;

const LET_IN: Question = Question {
    verb: "Let it in",
    effect: "The task goes back to a producer, and this change is committed with it. What is committed stays in the repository's history, so let in no real secret.",
    needs_reason: false,
    done: "Back with a producer",
};

#[derive(Clone, Serialize)]
struct Surprise {
    task: TaskId,
    what: &'static str,
    paths: String,
    why: Option<String>,
    /// The path, if it is of a kind that can be let in.
    held_back: Option<String>,
}

fn surprises_of(TaskSurprises { task, surprises }: TaskSurprises) -> Vec<Surprise> {
    let paths = surprises.unplanned_files();
    let why = surprises.unchanged.as_ref().map(|why| format!("Its producer says: {why}"));
    let what = if why.is_some() { "Changed no file" } else { "Also changes " };
    let files = (why.is_some() || !paths.is_empty()).then_some(Surprise { task, what, paths, why, held_back: None });
    let left_out = surprises.left_out.iter().map(|it| Surprise {
        task,
        what: "Left out ",
        paths: if it.files > 1 { format!("{} ({} files)", it.path, it.files) } else { it.path.clone() },
        why: Some(format!("Because {}.", it.reason.explanation())),
        held_back: it.reason.can_be_let_in().then(|| it.path.clone()),
    });
    files.into_iter().chain(left_out).collect()
}

#[component]
pub fn BeyondThePlan(
    #[prop(into)] tasks: Signal<Vec<TaskSurprises>>,
    /// It is on the task's own page, so the rows need not name it.
    #[prop(optional)]
    of_one_task: bool,
) -> impl IntoView {
    let each = move || tasks.get().into_iter().flat_map(surprises_of).collect();
    view! { <Listing title="Beyond the plan" each let:surprise><SurpriseRow surprise of_one_task /></Listing> }
}

#[component]
fn SurpriseRow(surprise: Surprise, of_one_task: bool) -> impl IntoView {
    let Surprise { task, what, paths, why, held_back } = surprise;
    view! {
        <div class="line small">
            {(!of_one_task).then(|| view! { <IdLink subject=task /> })}
            <div class="grow">
                <div><span>{what}</span><span class="mono verbatim">{paths}</span></div>
                {why.map(|why| view! { <p class="muted">{why}</p> })}
            </div>
            {held_back.map(|path| view! { <LetInButton task path /> })}
        </div>
    }
}

#[component]
fn LetInButton(task: TaskId, path: String) -> impl IntoView {
    let path = StoredValue::new(path);
    let ask = move || {
        let paths = vec![path.get_value()];
        LET_IN.ask(task.into(), move |ruling| Command::LetIn { ruling, paths: paths.clone() });
    };
    view! { <Offered subject=task control=Control::LetIn><Button decides=true on_press=ask>{LET_IN.verb}</Button></Offered> }
}
