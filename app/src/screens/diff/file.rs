//! One changed file, and the list of them all.

use std::sync::Arc;

use leptos::prelude::*;
use shared::Subject;
use shared::api::git::{Diff, FileChange, FileDiff};
use wasm_bindgen::JsCast;

use super::comments::{Commenting, StrayComments};
use super::lines::Hunks;
use super::{Unfolded, address, fetch_syntax};
use crate::components::line_comments::CommentedLine;
use crate::components::remote::{self, FetchStatus};
use crate::components::words;
use crate::data;
use crate::ui::*;

fn anchor(index: usize) -> String {
    format!("file-{index}")
}

#[component]
pub fn FileList(diff: Arc<Diff>, unfolded: Unfolded) -> impl IntoView {
    let entry = |(index, file): (usize, &FileDiff)| {
        let path = file.path.clone();
        let (folder, name) = file.path.split_at(file.path.rfind('/').map_or(0, |at| at + 1));
        let go = move |_| {
            unfolded.write().insert(path.clone(), true);
            request_animation_frame(move || {
                if let Some(heading) = document().get_element_by_id(&anchor(index)) {
                    heading.scroll_into_view();
                    let _ = heading.unchecked_ref::<web_sys::HtmlElement>().focus();
                }
            });
        };
        view! {
            <button class="row nowrap" on:click=go>
                <span class="grow mono"><span class="muted">{folder.to_owned()}</span>{name.to_owned()}</span>
                <LineCounts added=file.added removed=file.removed />
            </button>
        }
    };
    let entries = diff.files.iter().enumerate().map(entry).collect_view();
    view! { <nav class="list diff-files" aria-label="Files">{entries}</nav> }
}

#[component]
fn LineCounts(added: u32, removed: u32) -> impl IntoView {
    view! {
        <span class="mono added">{format!("+{added}")}</span>
        <span class="mono removed">{format!("−{removed}")}</span>
    }
}

#[component]
pub fn FileCard(
    subject: Subject,
    diff: Arc<Diff>,
    index: usize,
    marked: Memo<Option<Arc<Diff>>>,
    starts_unfolded: bool,
    unfolded: Unfolded,
    commenting: Commenting,
) -> impl IntoView {
    let FileDiff { path, renamed_from, change, added, removed, binary, .. } = &diff.files[index];
    let (path, change, added, removed, binary) = (path.clone(), *change, *added, *removed, *binary);
    let name = renamed_from.as_ref().map_or_else(|| path.clone(), |old| format!("{old} → {path}"));
    let is_commented = |it: Commenting| it.comments.lines.read_untracked().iter().any(|line| line.path() == path);
    let starts_unfolded = starts_unfolded || is_commented(commenting);
    let path = StoredValue::new(path);
    let is_open = Memo::new(move |_| unfolded.read().get(&*path.read_value()).copied().unwrap_or(starts_unfolded));
    let toggle = move |event: web_sys::MouseEvent| {
        event.prevent_default();
        let was_open = is_open.get_untracked();
        unfolded.write().insert(path.get_value(), !was_open);
    };

    let since = diff.since;
    // Its part of the whole diff, or once that was asked for, a diff of this file alone.
    let (part, wants_whole) = (RwSignal::new((diff, index)), RwSignal::new(false));
    let is_cut = move || part.with(|(diff, index)| diff.files[*index].truncated);
    let is_stray = move |wanted: &CommentedLine| {
        part.with(|(diff, index)| {
            let file = &diff.files[*index];
            let mut lines = file.hunks.iter().flat_map(|hunk| &hunk.lines);
            wanted.path() == file.path && !lines.any(|line| wanted.is(&file.path, line))
        })
    };
    let alone = move || format!("{}&path={}", address(subject, since), data::encode(&path.read_value()));
    let is_alone = RwSignal::new(false);
    let hunks = move || {
        let (diff, index) = part.get();
        let marked = if is_alone.get_untracked() { fetch_syntax(format!("{}&syntax=true", alone())) } else { marked };
        view! { <Hunks diff index marked commenting /> }
    };
    let fetch_whole = move || {
        let remote = remote::fetch::<Diff>(alone);
        Effect::new(move || {
            if let Some(whole) = remote.get().filter(|whole| !whole.files.is_empty()) {
                is_alone.set(true);
                part.set((Arc::new(whole), 0));
            }
        });
        view! { <FetchStatus remote /> }
    };
    let may_be_hidden = Signal::derive(move || since || is_cut());
    view! {
        <StrayComments commenting is_stray may_be_hidden />
        <details class="diff" open=is_open>
            <summary id=anchor(index) on:click=toggle>
                <span class="mono grow">{name}</span>
                {(change != FileChange::Modified).then(|| view! { <Badge>{words::name_of(&change)}</Badge> })}
                <LineCounts added removed />
            </summary>
            <Show when=move || is_open.get()>
                {binary.then(|| view! { <p class="hunk">"A binary file."</p> })}
                {hunks}
                <Show when=move || is_cut() && !wants_whole.get()>
                    <Button class="quiet" on_press=move || wants_whole.set(true)>"Show the whole file"</Button>
                </Show>
                <Show when=move || wants_whole.get() && !is_alone.get()>{fetch_whole()}</Show>
                <Show when=move || is_cut() && is_alone.get()>
                    <p class="hunk">"The rest is too large to show."</p>
                </Show>
            </Show>
        </details>
    }
}
