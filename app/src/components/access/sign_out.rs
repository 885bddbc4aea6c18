//! Signing this browser out, with a warning where only a new invite would let its person in again.

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::Credential;
use shared::api::team::Team;

use crate::data;
use crate::ui::*;

const LAST: &str = "This is the only device on which you are signed in.";
const MAYBE_LAST: &str = "Tandem cannot be reached, and this may be the only device on which you are signed in.";

pub fn sign_out() {
    // The host always has `tandem open`.
    let Some(me) = untrack(data::me).filter(|me| me.terms.canvas.is_some()) else { return data::sign_out() };
    spawn_local(async move {
        match data::store().get("/team").send::<Team>().await {
            Ok(team) if has_another_device(&team) => data::sign_out(),
            Ok(_) => warn(LAST, me.terms.name),
            Err(_) => warn(MAYBE_LAST, me.terms.name),
        }
    });
}

fn has_another_device(team: &Team) -> bool {
    let works = |it: &&Credential| it.terms.rights.is_person() && it.obstacle().is_none();
    team.credentials.iter().filter(works).any(|other| other.id != team.you.id && team.is_yours(other))
}

fn warn(problem: &'static str, name: String) {
    let leave = || {
        modal::close();
        data::sign_out();
    };
    modal::open(move || {
        let way_back = format!("To come back, you will need an owner to make a new invite for {name}.");
        view! {
            <Dialog title="Sign out of your last device?" light=true>
                <p class="notice warn">{problem}</p>
                <p>{way_back}</p>
                <div class="row end">
                    <Button on_press=modal::close>"Stay signed in"</Button>
                    <Button class="danger" on_press=leave>"Sign out anyway"</Button>
                </div>
            </Dialog>
        }
    });
}
