//! The short facts that agents leave for each other. A person can add, correct and forget them.

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::{Command, Memory};

use crate::data::{self, Store};
use crate::ui::*;
use crate::work::act::Form;

const SHOWN_MAX: usize = 100;

#[derive(Clone, Default)]
struct Fact {
    key: String,
    text: String,
    files: Vec<String>,
}

impl Fact {
    fn command(self) -> Command {
        Command::Remember { key: self.key, text: self.text.into(), files: self.files }
    }
}

#[component]
pub fn Memories() -> impl IntoView {
    let store = data::store();
    let filter = typed("");
    let memories = LocalResource::new(move || {
        store.track_memory();
        store.connection();
        store.get::<Vec<Memory>>("/memory")
    });
    let matching = move |mut memories: Vec<Memory>| {
        let wanted = filter.read().trim().to_lowercase();
        memories
            .retain(|memory| [&*memory.key, &*memory.text].iter().any(|text| text.to_lowercase().contains(&wanted)));
        memories.sort_unstable_by_key(|memory| std::cmp::Reverse(memory.at));
        memories
    };
    let list = move || match memories.get().map(|memories| memories.map(matching)) {
        None => view! { <Loading /> }.into_any(),
        Some(Err(error)) => view! { <Failure message=error.message retry=move || memories.refetch() /> }.into_any(),
        Some(Ok(memories)) if memories.is_empty() => {
            let text = if filter.read().is_empty() {
                "Nothing yet. Agents note here what the next one should know, such as a slow test or a trap."
            } else {
                "No memory matches."
            };
            view! { <p class="muted">{text}</p> }.into_any()
        }
        Some(Ok(memories)) => {
            let more = memories
                .len()
                .checked_sub(SHOWN_MAX + 1)
                .map(|more| format!("{} more. Filter to find them.", more + 1));
            let rows = memories.into_iter().take(SHOWN_MAX).map(|memory| row(store, memory)).collect_view();
            view! { <ul class="list">{rows}</ul> <p class="hint">{more}</p> }.into_any()
        }
    };
    view! {
        <section class="section">
            <div class="row nowrap">
                <h2 class="grow">"Memory"</h2>
                <input
                    class="input memory-filter"
                    type="search"
                    aria-label="Filter the memory"
                    placeholder="Filter"
                    on:input=move |event| filter.set(event_target_value(&event))
                />
                <button class="btn decides" on:click=|_| edit(Fact::default())>"Add"</button>
            </div>
            {list}
        </section>
    }
}

fn row(store: Store, memory: Memory) -> impl IntoView {
    let files: Vec<_> = memory.files.iter().map(ToString::to_string).collect();
    let paths = (!files.is_empty()).then(|| view! { <p class="mono muted">{files.join(", ")}</p> });
    let fact = StoredValue::new(Fact { key: memory.key.clone(), text: memory.text.to_string(), files });
    let forget = move |_| {
        let fact = fact.get_value();
        let sent = store.send(Fact { key: fact.key.clone(), ..Fact::default() }.command());
        spawn_local(async move {
            match sent.await {
                Ok(_) => toast_undo(format!("Forgot {}", fact.key), move || drop(store.send(fact.clone().command()))),
                Err(error) => toast_error(error.message),
            }
        });
    };
    view! {
        <li class="stack tight">
            <div class="row">
                <strong class="mono grow">{memory.key}</strong>
                <span class="muted small">{memory.by.to_string()} ", " <Ago at=memory.at.0 /></span>
                <button class="btn quiet decides" on:click=move |_| edit(fact.get_value())>"Edit"</button>
                <button class="btn quiet decides" on:click=forget>"Forget"</button>
            </div>
            <Markdown text=memory.text.to_string() />
            {paths}
        </li>
    }
}

fn edit(fact: Fact) {
    modal::open(move || {
        let is_new = fact.key.is_empty();
        let title = if is_new { "Add to the memory".to_owned() } else { format!("Edit {}", fact.key) };
        let (key, text, files) = (typed(&fact.key), typed(&fact.text), typed(fact.files.join("\n")));
        let fields = view! {
            {is_new.then(|| view! { <TextInput label="Key" value=key required=true mono=true placeholder="slow-tests" /> })}
            <TextArea label="Fact" value=text required=true />
            <TextArea label="Files" value=files mono=true hint="One a line. Agents that work on them are told first." />
        };
        let commands =
            move || Ok(vec![Fact { key: key.get(), text: text.get(), files: lines(&files.read()) }.command()]);
        Form { submit: "Save", commands: Box::new(commands), done: Box::new(drop) }.dialog(&title, fields.into_any())
    });
}
