//! A task's or a goal's thread, and the box for writing to it.

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::thread::{Post, PostKind, ThreadPage};
use shared::view::message_posts;
use shared::{Command, Subject};

use super::act::{can_decide, submit};
use super::evidence::ReceiptRow;
use super::links::{IdLink, href, log_of};
use super::listing::Listing;
use super::outbox::Pending;
use super::remote::Remote;
use super::trail::ResidualRow;
use super::{remote, words};
use crate::data;
use crate::ui::*;

#[component]
pub fn Thread(subject: Subject) -> impl IntoView {
    let store = data::store();
    let latest = latest_page(subject);
    let read = RwSignal::new(None::<ThreadPage>);
    Effect::new(move || {
        if let Some(page) = latest.get() {
            read.update(|read| *read = Some(joined_pages(read.take().unwrap_or_default(), page)));
        }
    });
    let older = Memo::new(move |_| read.read().as_ref()?.older);
    let show_earlier = move || {
        let before = older.get_untracked();
        let request = store.get(&format!("/thread/{subject}?before={}", before.unwrap_or_default()));
        spawn_local(async move {
            match request.send::<ThreadPage>().await {
                Ok(mut page) => read.update(|read| {
                    if let Some(read) = read.as_mut().filter(|read| read.older == before) {
                        page.posts.append(&mut read.posts);
                        *read = page;
                    }
                }),
                Err(error) => toast_error(error.message),
            }
        });
    };
    let posts = move || match (read.read().as_ref(), latest.error()) {
        (Some(page), _) => page.posts.clone(),
        (None, Some(_)) => kept_posts(subject),
        (None, None) => Vec::new(),
    };
    let trouble = move || latest.error().map(|error| format!("This may be incomplete. {}", error.message));
    view! {
        <section class="section thread" aria-label="Thread">
            <div class="row">
                <h2 class="grow">"Thread"</h2>
                <a class="link small" href=href(&format!("record?subject={subject}"))>"Every event"</a>
            </div>
            <Show when=move || older.get().is_some()>
                <div class="row"><Button on_press=show_earlier>"Show earlier"</Button></div>
            </Show>
            <Posts subject posts=Signal::derive(posts) />
            <div class="row small muted">{trouble}</div>
            <MessageBox subject />
        </section>
    }
}

/// The latest messages alone, for beneath a live log.
#[component]
pub fn Conversation(subject: Subject) -> impl IntoView {
    // More would push the latest steps off a phone's screen.
    const POSTS_MAX: usize = 3;
    let latest = latest_page(subject);
    let posts = move || {
        let mut posts = latest.get().map_or_else(|| latest_messages(subject), |page| page.posts);
        posts.retain(|post| matches!(post.kind, PostKind::Message | PostKind::Reply));
        posts.split_off(posts.len().saturating_sub(POSTS_MAX))
    };
    view! {
        <section class="section thread" aria-label="Messages">
            <Posts subject posts=Signal::derive(posts) />
            <MessageBox subject />
        </section>
    }
}

fn latest_page(subject: Subject) -> Remote<ThreadPage> {
    remote::fetch(move || {
        follow(subject);
        format!("/thread/{subject}")
    })
}

/// Subscribes to the views that change with a thread.
fn follow(subject: Subject) {
    let store = data::store();
    match subject {
        Subject::Task(id) => drop(store.task(id).and_then(|task| store.goal(task.goal))),
        Subject::Goal(id) => {
            drop(store.goal(id));
            store.tasks_of(id).into_iter().for_each(|id| drop(store.task(id)));
        }
    }
}

/// What was read before stays above the latest page, unless something may lie between them.
fn joined_pages(mut read: ThreadPage, mut latest: ThreadPage) -> ThreadPage {
    match latest.older {
        Some(start) if read.posts.last().is_some_and(|last| last.seq >= start) => {
            read.posts.retain(|post| post.seq < start);
            read.posts.append(&mut latest.posts);
            read
        }
        _ => latest,
    }
}

fn latest_messages(subject: Subject) -> Vec<Post> {
    let store = data::store();
    let posts = match subject {
        Subject::Task(id) => store.task(id).map(|task| message_posts(subject, &task.told, task.prospect.as_deref())),
        Subject::Goal(id) => store.goal(id).map(|goal| message_posts(subject, &goal.told, goal.prospect.as_deref())),
    };
    posts.unwrap_or_default()
}

/// What this device has of a thread while the server cannot be asked.
fn kept_posts(subject: Subject) -> Vec<Post> {
    let mut posts = latest_messages(subject);
    let mut add = |post: Post| post.place_in(&mut posts);
    if let Subject::Task(id) = subject
        && let Some(task) = data::store().task(id)
    {
        for answer in &task.answers {
            let post = |kind, by, did: &str, text| Post::new(kind, subject, answer.at, by, did, text);
            let agent = "The agent".into();
            answer.question.iter().for_each(|question| add(post(PostKind::Question, &agent, "had asked", question)));
            add(post(PostKind::Answer, &answer.by, &words::name_of(&answer.kind), &answer.reason));
        }
        task.notes.iter().for_each(|note| add(Post::of_note(subject, note)));
        task.receipts.iter().for_each(|receipt| add(Post::of_receipt(subject, receipt.clone())));
    }
    posts
}

#[component]
fn Posts(subject: Subject, posts: Signal<Vec<Post>>) -> impl IntoView {
    view! { <Listing title="" each=move || posts.get() let:post><PostRow thread=subject post /></Listing> }
}

#[component]
fn PostRow(thread: Subject, post: Post) -> impl IntoView {
    let Post { at, kind, subject, by, did, text, points, status, aside, log, receipts, residual, .. } = post;
    let mut head = vec![view! { <strong>{by.to_string()}</strong>{format!(" {did} ")} }.into_any()];
    head.extend((subject != thread).then(|| view! { <IdLink subject />" " }.into_any()));
    head.extend(status.map(|status| {
        let tone = status.good.map_or(Tone::Plain, |good| if good { Tone::Good } else { Tone::Warn });
        view! { <Badge tone>{status.word}</Badge>" " }.into_any()
    }));
    head.extend(log.map(|lease| view! { <a href=log_of(subject, lease)>"Log"</a> }.into_any()));

    let (mut body, text) = (Vec::new(), text.to_string());
    body.extend((!text.is_empty()).then(|| match kind {
        PostKind::Trouble => view! { <Output text /> }.into_any(),
        PostKind::Message | PostKind::Answer | PostKind::Decision => paragraph("verbatim", text),
        _ => view! { <Markdown text /> }.into_any(),
    }));
    body.extend(points.into_iter().map(|point| paragraph("point small verbatim", point)));
    body.extend(receipts.into_iter().map(|receipt| view! { <ReceiptRow receipt /> }.into_any()));
    body.extend(residual.map(|residual| view! { <ResidualRow subject residual /> }.into_any()));
    body.extend((!aside.is_empty()).then(|| paragraph("small muted", aside)));
    view! {
        <div class="post stack tight" data-kind=words::name_of(&kind)>
            <div class="line small">
                <p class="grow">{head}</p>
                <span class="when">{untrack(|| time::moment(at.0))}</span>
            </div>
            {body}
        </div>
    }
}

fn paragraph(class: &'static str, text: String) -> AnyView {
    view! { <p class=class>{text}</p> }.into_any()
}

#[component]
fn MessageBox(subject: Subject) -> impl IntoView {
    let text = FieldDraft::<String>::new(format!("message.{subject}"));
    let action = move || submit(Command::Tell { id: subject, text: text.get().into() }, "");
    let placeholder = match subject {
        Subject::Task(_) => "Tell this task's agents something",
        Subject::Goal(_) => "Tell this goal's agents something",
    };
    view! {
        <Pending subject of_messages=true />
        <Show when=move || can_decide(subject)>
            <Form submit="Send" draft=text action inline=true>
                <TextArea label="Message" hide_label=true value=text placeholder required=true shortcut="M" />
            </Form>
        </Show>
    }
}
