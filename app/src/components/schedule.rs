//! What a person can do to a schedule.

use leptos::prelude::*;
use shared::{Command, ScheduleAction, ScheduleId};

use super::act::{press, submit};
use crate::ui::*;

#[component]
pub fn ScheduleButton(id: ScheduleId, action: ScheduleAction) -> impl IntoView {
    let command = move || Command::SteerSchedule { id, action };
    let (label, done) = match action {
        ScheduleAction::Run => ("Run now", "A run has started"),
        ScheduleAction::Pause => ("Pause", "Schedule paused"),
        ScheduleAction::Resume => ("Resume", "Schedule resumed"),
        ScheduleAction::Remove => {
            let confirm = move || {
                let action = move || submit(command(), "Schedule removed");
                view! {
                    <FormDialog title=format!("Remove {id}") submit="Remove" action>
                        <p class="muted">"It starts no more goals. One that is open stays."</p>
                    </FormDialog>
                }
            };
            return view! { <Button decides=true on_press=move || modal::open(confirm)>"Remove"</Button> }.into_any();
        }
    };
    view! { <DecideButton on_press=move || press(command(), done)>{label}</DecideButton> }.into_any()
}
