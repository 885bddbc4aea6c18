use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::Credential;

use crate::data;
use crate::ui::{Ago, Dialog, Failure, Loading, Section, Tone, badge, plural, toast, toast_error};

#[component]
pub fn Devices(changed: Trigger) -> impl IntoView {
    let devices = LocalResource::new(move || {
        changed.track();
        data::get::<Vec<Credential>>("/devices")
    });
    let leaving = RwSignal::new(None::<Credential>);
    let list = move || match devices.get() {
        None => view! { <Loading /> }.into_any(),
        Some(Err(error)) => view! { <Failure message=error.message retry=move || changed.notify() /> }.into_any(),
        Some(Ok(devices)) => {
            view! { <ul class="list">{devices.into_iter().map(|it| row(it, leaving)).collect_view()}</ul> }.into_any()
        }
    };
    let confirmation = move || {
        let device = leaving.get()?;
        let paired = devices.get()?.ok()?.iter().filter(|it| it.terms.parent.as_ref() == Some(&device.id)).count();
        Some(confirm(device, paired, leaving, changed))
    };
    view! { <Section title="Signed in as you">{list}{confirmation}</Section> }
}

fn is_this(device: &Credential) -> bool {
    data::me().is_some_and(|me| me.id == device.id)
}

fn row(device: Credential, leaving: RwSignal<Option<Credential>>) -> impl IntoView {
    let (name, at, this) = (device.terms.device.clone(), device.created_at.0, is_this(&device));
    view! {
        <li class="row nowrap">
            <span class="row grow">
                <strong>{name}</strong>
                {this.then(|| badge(Tone::Info, "this device"))}
                <span class="muted small">"added " <Ago at /></span>
            </span>
            <button class="btn danger" on:click=move |_| leaving.set(Some(device.clone()))>
                {if this { "Sign out" } else { "Revoke" }}
            </button>
        </li>
    }
}

fn confirm(device: Credential, paired: usize, leaving: RwSignal<Option<Credential>>, changed: Trigger) -> AnyView {
    let title = format!("Sign out {}?", device.terms.device.as_deref().unwrap_or("this device"));
    let revoke = move |_| {
        leaving.set(None);
        if untrack(|| is_this(&device)) {
            return data::sign_out();
        }
        let path = format!("/devices/{}", device.id);
        spawn_local(async move {
            match data::delete::<Credential>(&path).await {
                Ok(_) => toast("Signed out"),
                Err(error) => toast_error(error.message),
            }
            changed.notify();
        });
    };
    view! {
        <Dialog title light=true on_close=move || leaving.set(None)>
            <p>
                "It loses its access and its push notifications at once."
                {(paired > 0).then(|| format!(" This also signs out the {} that it paired.", plural(paired, "device")))}
            </p>
            <div class="row end"><button class="btn danger" on:click=revoke>"Sign it out"</button></div>
        </Dialog>
    }
    .into_any()
}
