//! What a browser without a credential sees.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;

use crate::components::access::{code_after, sign_in_link};
use crate::components::remote;
use crate::data::{self, outbox};
use crate::ui::*;

#[component]
pub fn SignInPage() -> impl IntoView {
    document().set_title("Sign in · Tandem");
    let (link, tried, navigate) = (RwSignal::new(String::new()), RwSignal::new(false), use_navigate());
    let action = move || {
        let (pasted, navigate) = (link.get(), navigate.clone());
        tried.set(true);
        async move {
            if pasted.contains("invite=") {
                let invite = code_after("invite=", &pasted).unwrap_or_default();
                navigate(&format!("/join#invite={invite}"), Default::default());
                return Ok(());
            }
            data::sign_in(code_after("code=", &pasted).unwrap_or(pasted.trim()).to_owned(), None).await
        }
    };
    let start = remote::ask::<String>(|| data::Request::get("/oidc"));
    let here = location().pathname().unwrap_or_default();
    view! {
        <main class="empty sign-in">
            <img src="/icon.svg" alt="" width="44" height="44" />
            <h1>"Sign in to Tandem"</h1>
            <Problem message=Signal::derive(move || data::sign_in_problem().filter(|_| !tried.get())) />
            {move || start.get().map(|start| sign_in_link(&start, &here, "btn primary", "Sign in with your organisation"))}
            <div class="by-link" hidden=move || start.get().is_some()>
                <p>"On the computer that runs Tandem, this opens the board signed in:"</p>
                <Copyable text="tandem open" />
                <p>"For a phone, scan the code that " <code>"tandem pair"</code> " shows, or paste its link here."</p>
                <Form submit="Sign in" for_anyone=true action>
                    <TextInput label="Pairing link or invite" value=link required=true mono=true />
                </Form>
            </div>
            <Show when=|| outbox::count_all() != 0>
                <p>
                    "This device keeps "{|| plural(outbox::count_all(), "unsent decision")}
                    ". Each is sent when whoever made it signs in."
                </p>
            </Show>
        </main>
    }
}
