//! Bringing a backlog in, with a preview, and taking the canvas out.

mod choices;
mod dropped;
mod files;
mod preview;

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::{ENCODING_CHOICE, ImportChoice, ImportProgress, ImportReport};
use web_sys::{Event, HtmlInputElement};

use self::choices::Choices;
pub use self::dropped::DropTarget;
use self::files::Upload;
use self::preview::Report;
use crate::components::links::SettingsTabs;
use crate::data::{self, Request, encode};
use crate::ui::*;

const FORMATS: &str = "TODO.md or an agent's plan, spec-kit's or Kiro's tasks.md, Beads JSONL, Task Master's tasks.json, \
    a Backlog.md folder, GitHub issues or a project as JSON, or CSV such as Jira's. Up to 64 MB.";
const POLL: Duration = Duration::from_millis(300);
/// Each export's button, its name in the API and its file's extension.
const EXPORTS: [(&str, &str, &str); 3] =
    [("Everything, as JSON lines", "jsonl", "jsonl"), ("Markdown", "markdown", "md"), ("CSV", "csv", "csv")];

#[derive(Clone)]
enum Stage {
    Choosing,
    Working,
    Failed(String),
    /// A preview, or what was imported.
    Reported(ImportReport),
}

#[derive(Clone, Copy)]
struct Import {
    stage: RwSignal<Stage>,
    upload: StoredValue<Option<Upload>, LocalStorage>,
    /// What the server offers for this upload, and what the person has settled of it, in order.
    choices: RwSignal<Vec<ImportChoice>>,
    settled: StoredValue<Vec<(String, String)>>,
    /// Names the latest request. The answer to an earlier one is dropped.
    ticket: StoredValue<String>,
    progress: RwSignal<ImportProgress>,
    is_adding: RwSignal<bool>,
}

impl Import {
    fn choose(self, upload: impl Future<Output = Result<Upload, String>> + 'static) {
        if self.is_adding.get_untracked() {
            return toast_error("An import is under way. Wait for it, then choose the next.");
        }
        self.cancel();
        let ticket = self.start();
        spawn_local(async move {
            match upload.await {
                _ if !self.is_latest(&ticket) => {}
                Ok(upload) => {
                    self.upload.set_value(Some(upload));
                    self.send(true);
                }
                Err(problem) => self.stage.set(Stage::Failed(problem)),
            }
        });
    }

    fn cancel(self) {
        self.stage.set(Stage::Choosing);
        self.choices.set(Vec::new());
        self.settled.set_value(Vec::new());
    }

    fn settle(self, name: String, value: String) {
        // Another encoding makes other headings.
        self.settled.update_value(|settled| {
            settled.retain(|(earlier, _)| *earlier != name && name != ENCODING_CHOICE);
            settled.push((name, value));
        });
        self.send(true);
    }

    fn start(self) -> String {
        self.stage.set(Stage::Working);
        self.progress.set(ImportProgress { step: "Sending".into(), percent: None });
        self.ticket.set_value(data::unique_id());
        self.ticket.get_value()
    }

    fn is_latest(self, ticket: &str) -> bool {
        self.ticket.try_with_value(|latest| latest == ticket).unwrap_or(false)
    }

    fn send(self, dry_run: bool) {
        let Some(Upload { name, folder, body }) = self.upload.get_value() else { return };
        let ticket = self.start();
        self.is_adding.set(!dry_run);
        let mut query = format!("name={}&folder={folder}&dry_run={dry_run}&offer_choices={dry_run}", encode(&name));
        let mut columns = String::new();
        for (name, value) in self.settled.get_value() {
            if name == ENCODING_CHOICE {
                query += &format!("&encoding={}", encode(&value));
            } else {
                columns += &format!("{name}={value}\n");
            }
        }
        let path = data::store().path(&format!("/import?{query}&columns={}&ticket={ticket}", encode(&columns)));
        spawn_local(self.follow(ticket.clone()));
        spawn_local(async move {
            let sent = Request::upload(&path, &body).send::<ImportReport>().await;
            if !self.is_latest(&ticket) {
                return;
            }
            self.ticket.set_value(String::new());
            self.is_adding.set(false);
            self.stage.set(match sent {
                Ok(mut report) => {
                    self.choices.set(std::mem::take(&mut report.choices));
                    report.problem.take().map_or(Stage::Reported(report), Stage::Failed)
                }
                Err(error) => Stage::Failed(error.message),
            });
        });
    }

    async fn follow(self, ticket: String) {
        data::pause(POLL).await;
        while self.is_latest(&ticket) {
            if let Ok(progress) = Request::get(&format!("/imports/{ticket}")).send().await
                && self.is_latest(&ticket)
            {
                self.progress.set(progress);
            }
            data::pause(POLL).await;
        }
    }
}

#[component]
pub fn ImportPage() -> impl IntoView {
    let import = Import {
        stage: RwSignal::new(Stage::Choosing),
        upload: StoredValue::new_local(None),
        choices: RwSignal::default(),
        settled: StoredValue::default(),
        ticket: StoredValue::default(),
        progress: RwSignal::default(),
        is_adding: RwSignal::default(),
    };
    Effect::new(move || dropped::take().into_iter().for_each(|upload| import.choose(upload)));
    let stage = move || {
        match import.stage.get() {
        Stage::Choosing => ().into_any(),
        Stage::Working => view! {
            <div class="import-progress">
                <span>{move || format!("{}…", import.progress.read().step)}</span>
                <progress aria-label="Progress" max="100" value=move || import.progress.read().percent.map(|it| it.to_string())></progress>
            </div>
        }
        .into_any(),
        Stage::Failed(message) => view! { <Failure message /> }.into_any(),
        Stage::Reported(report) => view! { <Report report import /> }.into_any(),
    }
    };
    view! {
        <Page title="Import and export">
            <SettingsTabs />
            <Show when=data::may_decide>
                <div class="drop-zone">
                    <Icon name=IconName::Import />
                    <h2>"Drop a backlog here"</h2>
                    <p class="muted">{FORMATS}" You see a preview first."</p>
                    <div class="row">
                        <Picker label="Choose a file" takes_folder=false import />
                        <Picker label="Choose a folder" takes_folder=true import />
                    </div>
                </div>
                <Choices import />
                <div aria-live="polite">{stage}</div>
            </Show>
            <Exports />
        </Page>
    }
}

#[component]
fn Picker(label: &'static str, takes_folder: bool, import: Import) -> impl IntoView {
    let picked = move |event: Event| {
        let input: HtmlInputElement = event_target(&event);
        import.choose(std::future::ready(files::picked(input.files())));
        // Or the same file, once corrected, could not be picked again.
        input.set_value("");
    };
    let input = view! { <input class="visually-hidden" type="file" on:change=picked /> };
    let input = input.add_any_attr(leptos::attr::custom::custom_attribute("webkitdirectory", takes_folder));
    view! { <label class="btn">{label}{input}</label> }
}

#[component]
fn Exports() -> impl IntoView {
    let (store, warning) = (data::store(), RwSignal::new(String::new()));
    let offer = move |(label, format, extension): (&'static str, &'static str, &'static str)| {
        let export = move || async move {
            match store.get(&format!("/export?format={format}")).blob().await {
                Ok(blob) => download_blob(&format!("tandem-{}.{extension}", store.code()), &blob),
                Err(error) => return toast_error(error.message),
            }
            if format == "jsonl" {
                let warnings = store.get("/export/warnings").send::<Vec<String>>().await;
                warning.try_set(warnings.map_or_else(|error| error.message, |warnings| warnings.join(" ")));
            }
        };
        view! { <DecideButton for_anyone=true on_press=export>{label}</DecideButton> }
    };
    view! {
        <Section title="Export this canvas">
            <div class="stack">
                <p class="muted">"JSON lines hold the whole record and the documents, and an import restores them."</p>
                <div class="row">{EXPORTS.map(offer)}</div>
                <p class="notice warn" role="status" hidden=move || warning.read().is_empty()>{move || warning.get()}</p>
            </div>
        </Section>
    }
}
