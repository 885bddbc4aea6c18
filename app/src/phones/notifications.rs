use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::{Channel, Destination};

use super::push;
use crate::data;
use crate::ui::{Copyable, Dialog, Failure, Loading, Section, TextInput, on_submit, toast, toast_error};

#[derive(Clone, Copy, PartialEq)]
enum Service {
    Ntfy,
    Webhook,
}

#[component]
pub fn Notifications(changed: Trigger) -> impl IntoView {
    let channels = LocalResource::new(move || {
        changed.track();
        data::get::<Vec<Channel>>("/channels")
    });
    let adding = RwSignal::new(None);
    let list = move || match channels.get() {
        None => view! { <Loading /> }.into_any(),
        Some(Err(error)) => view! { <Failure message=error.message retry=move || changed.notify() /> }.into_any(),
        Some(Ok(channels)) => {
            let rows = channels.into_iter().map(|channel| row(channel, changed)).collect_view();
            view! { <ul class="list channels">{rows}</ul> }.into_any()
        }
    };
    let can_subscribe = move || {
        let here =
            |channel: &Channel| channel.kind == "push" && data::me().is_some_and(|me| me.id == channel.credential);
        push::obstacle().is_none() && channels.get().and_then(Result::ok).is_some_and(|all| !all.iter().any(here))
    };
    let subscribe = move |_| {
        spawn_local(async move {
            let added =
                async { data::post::<Channel>("/channels", &push::subscribe().await?).await.map_err(|it| it.message) };
            report(added.await, "This device will be notified", changed);
        });
    };
    view! {
        <Section title="Notifications">
            <p class="muted">
                "One for each plan or question, and when a goal finishes, stalls or reaches its budget. Each carries titles and a link, and nothing that could approve."
            </p>
            {list}
            <div class="row">
                <Show when=can_subscribe><button class="btn" on:click=subscribe>"Notify this device"</button></Show>
                <button class="btn" on:click=move |_| adding.set(Some(Service::Ntfy))>"Add ntfy"</button>
                <button class="btn" on:click=move |_| adding.set(Some(Service::Webhook))>"Add a webhook"</button>
            </div>
            {push::obstacle().map(|obstacle| view! { <p class="hint">{obstacle}</p> })}
            {move || adding.get().map(|service| form(service, adding, changed))}
        </Section>
    }
}

fn report(outcome: Result<Channel, String>, success: &str, changed: Trigger) {
    match outcome {
        Ok(_) => toast(success),
        Err(message) => toast_error(message),
    }
    changed.notify();
}

fn row(channel: Channel, changed: Trigger) -> impl IntoView {
    let path = StoredValue::new(format!("/channels/{}", channel.id));
    let test = move |_| {
        let path = format!("{}/test", path.read_value());
        spawn_local(async move { report(data::post(&path, &()).await.map_err(|it| it.message), "Test sent", changed) });
    };
    let remove = move |_| {
        let path = path.get_value();
        spawn_local(async move { report(data::delete(&path).await.map_err(|it| it.message), "Removed", changed) });
    };
    let kind = match channel.kind.as_str() {
        "push" => "Web Push",
        "webhook" => "Webhook",
        _ => "ntfy",
    };
    view! {
        <li class="stack tight">
            <div class="row nowrap">
                <span class="row grow"><strong>{kind}</strong><span class="muted">{channel.name}</span></span>
                <button class="btn" on:click=test>"Test"</button>
                <button class="btn danger" on:click=remove>"Remove"</button>
            </div>
            {channel.failure.map(|failure| view! { <p class="notice bad">"The last one did not arrive: " {failure}</p> })}
        </li>
    }
}

fn form(service: Service, adding: RwSignal<Option<Service>>, changed: Trigger) -> AnyView {
    let [url, token] = [String::new(), String::new()].map(RwSignal::new);
    let (secret, refusal) = (RwSignal::new(None::<String>), RwSignal::new(None::<String>));
    let add = move || {
        let (url, token) = (url.get_untracked(), Some(token.get_untracked()).filter(|token| !token.is_empty()));
        let destination = match service {
            Service::Ntfy => Destination::Ntfy { url, token },
            Service::Webhook => Destination::Webhook { url },
        };
        spawn_local(async move {
            match data::post::<Channel>("/channels", &destination).await {
                Ok(Channel { secret: None, .. }) => adding.set(None),
                Ok(channel) => secret.set(channel.secret),
                Err(error) => refusal.set(Some(error.message)),
            }
            changed.notify();
        });
    };
    let (title, hint) = match service {
        Service::Ntfy => {
            ("Add ntfy", "With the topic. Anyone who knows an open topic's name can read it, so make it long.")
        }
        Service::Webhook => ("Add a webhook", "It gets a signed JSON request for each notification."),
    };
    let body = move || {
        match secret.get() {
        Some(secret) => view! {
            <p>"Check each request's signature with this secret. It is shown only now."</p>
            <Copyable text=secret />
        }
        .into_any(),
        None => view! {
            <form class="stack" on:submit=on_submit(add)>
                <TextInput label="URL" value=url required=true mono=true placeholder="https://" hint />
                {(service == Service::Ntfy).then(|| view! { <TextInput label="Access token, if the topic needs one" value=token mono=true /> })}
                {move || refusal.get().map(|message| view! { <Failure message /> })}
                <div class="row end"><button class="btn primary">"Add"</button></div>
            </form>
        }
        .into_any(),
    }
    };
    view! { <Dialog title on_close=move || adding.set(None)>{body}</Dialog> }.into_any()
}
