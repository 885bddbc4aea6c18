use leptos::prelude::*;
use shared::api::{Channel, Destination};

use super::push;
use crate::components::remote::{self, Fetched};
use crate::data::{self, Request};
use crate::ui::*;

const ABOUT: &str = "One for each plan or question, and when a goal finishes, stalls or reaches its budget. \
    Web Push quotes a question, also on a lock screen. None can approve anything.";

#[derive(Clone, Copy, PartialEq)]
enum Service {
    Ntfy,
    Webhook,
}

#[component]
pub fn Notifications(changed: Trigger) -> impl IntoView {
    let channels = remote::fetch_with::<Vec<Channel>>(move || {
        changed.track();
        Request::get("/channels")
    });
    let can_subscribe = move || {
        let here =
            |channel: &Channel| channel.kind == "push" && data::me().is_some_and(|me| me.id == channel.credential);
        push::obstacle().is_none() && channels.get().is_some_and(|all| !all.iter().any(here))
    };
    let subscribing = InFlight::default();
    let subscribe = move || {
        subscribing.run(|| async move {
            match push::subscribe().await {
                Ok(push) => send(Request::post("/channels", &push), "This device will be notified", changed).await,
                Err(problem) => toast_error(problem),
            }
        });
    };
    let add = move |service| modal::open(move || view! { <AddChannel service changed /> });
    let row = move |channel| view! { <ChannelRow channel changed /> };
    view! {
        <Section title="Notifications">
            <p class="muted">{ABOUT}</p>
            <Fetched remote=channels let:all><ul class="list channels">{all.into_iter().map(row).collect_view()}</ul></Fetched>
            <div class="row">
                <Show when=can_subscribe><Button busy=subscribing on_press=subscribe>"Notify this device"</Button></Show>
                <Button on_press=move || add(Service::Ntfy)>"Add ntfy"</Button>
                <Button on_press=move || add(Service::Webhook)>"Add a webhook"</Button>
            </div>
            {push::obstacle().map(|obstacle| view! { <p class="hint">{obstacle}</p> })}
        </Section>
    }
}

async fn send(request: Request, done: &'static str, changed: Trigger) {
    request.text().await.map_or_else(|error| toast_error(error.message), |_| toast(done));
    changed.notify();
}

#[component]
fn ChannelRow(channel: Channel, changed: Trigger) -> impl IntoView {
    let (path, test) = (format!("/channels/{}", channel.id), format!("/channels/{}/test", channel.id));
    let kind = match channel.kind.as_str() {
        "push" => "Web Push",
        "webhook" => "Webhook",
        _ => "ntfy",
    };
    let test = move || send(Request::post(&test, &()), "Test sent", changed);
    let remove = move || send(Request::delete(&path), "Removed", changed);
    view! {
        <li class="stack tight">
            <div class="row nowrap">
                <span class="row grow"><strong>{kind}</strong><span class="muted">{channel.name}</span></span>
                <DecideButton for_anyone=true on_press=test>"Test"</DecideButton>
                <DecideButton for_anyone=true class="danger" on_press=remove>"Remove"</DecideButton>
            </div>
            {channel.failure.map(|failure| view! { <p class="notice bad">"The last one did not arrive: "{failure}</p> })}
        </li>
    }
}

#[component]
fn AddChannel(service: Service, changed: Trigger) -> impl IntoView {
    // Whoever knows such an address can use it, so it is no more drafted than the token is.
    let (url, token) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let questions = RwSignal::new(false);
    let (title, hint) = match service {
        Service::Ntfy => {
            ("Add ntfy", "With the topic. Anyone who knows an open topic's name can read it, so make it long.")
        }
        Service::Webhook => ("Add a webhook", "It gets a signed JSON request for each notification."),
    };
    let action = move || {
        let (url, token, questions) = (url.get(), lines(&token.read()).pop(), questions.get());
        let destination = match service {
            Service::Ntfy => Destination::Ntfy { url, token, questions },
            Service::Webhook => Destination::Webhook { url, questions },
        };
        async move {
            Request::post("/channels", &destination).send().await.map(|Channel { secret, .. }| {
                changed.notify();
                if let Some(secret) = secret {
                    modal::open(move || view! { <WebhookSecret secret=secret.clone() /> });
                }
            })
        }
    };
    view! {
        <FormDialog title submit="Add" for_anyone=true action>
            <TextInput label="URL" value=url required=true mono=true placeholder="https://" hint />
            <Show when=move || service == Service::Ntfy>
                <TextInput label="Access token, if the topic needs one" value=token mono=true />
            </Show>
            <Checkbox label="Quote questions, and let whoever reads them there answer as me" value=questions />
        </FormDialog>
    }
}

#[component]
fn WebhookSecret(secret: String) -> impl IntoView {
    view! {
        <Dialog title="Copy this secret">
            <p>"Check each request's signature with this secret. It is shown only now."</p>
            <Copyable text=secret />
        </Dialog>
    }
}
