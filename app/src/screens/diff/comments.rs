//! Writing comments on a diff's lines, and sending them.

use leptos::html::Textarea;
use leptos::prelude::*;
use shared::Subject;

use crate::components::act::ruling_now;
use crate::components::line_comments::{CommentedLine, LineComments};
use crate::ui::*;

#[derive(Clone, Copy)]
pub struct Commenting {
    pub comments: LineComments,
    /// The work can be sent back. While it cannot, the comments that were begun stay.
    pub allowed: Memo<bool>,
    /// The line whose field is to take the focus.
    chosen: RwSignal<Option<CommentedLine>>,
}

impl Commenting {
    pub fn new(subject: Subject, allowed: Memo<bool>) -> Self {
        Self { comments: LineComments::of(subject), allowed, chosen: RwSignal::default() }
    }

    pub fn begin(self, line: CommentedLine) {
        self.comments.write(line.clone(), untrack(|| self.comments.text_at(&line)).unwrap_or_default());
        self.chosen.set(Some(line));
    }

    /// Tracks which comments there are, and not the focus itself.
    pub fn has_focus(self) -> bool {
        !self.comments.lines.read().is_empty() && matches!(document().query_selector(".comment :focus"), Ok(Some(_)))
    }
}

#[component]
pub fn CommentField(commenting: Commenting, line: CommentedLine) -> impl IntoView {
    let Commenting { comments, chosen, .. } = commenting;
    let (label, node_ref) = (format!("Your comment on {}", line.place), NodeRef::<Textarea>::new());
    let line = StoredValue::new(line);
    Effect::new(move || {
        if let Some(field) = node_ref.get().filter(|_| chosen.read().as_ref() == Some(&line.read_value())) {
            chosen.set(None);
            let _ = field.focus();
        }
    });
    let value = FieldValue::part(
        move || comments.text_at(&line.read_value()).unwrap_or_default(),
        move |text| comments.write(line.get_value(), text),
    );
    view! {
        <div class="comment row nowrap">
            <TextArea label hide_label=true value node_ref placeholder="What should change here?" />
            <Button class="quiet" on_press=move || comments.remove(&line.get_value())>"Remove"</Button>
        </div>
    }
}

/// The comments whose lines are not on the page. They are sent like the others.
#[component]
pub fn StrayComments(
    commenting: Commenting,
    is_stray: impl Fn(&CommentedLine) -> bool + Send + Sync + 'static,
    /// The file is cut short, so the line may still be there.
    #[prop(optional, into)]
    may_be_hidden: Signal<bool>,
) -> impl IntoView {
    let strays = move || commenting.comments.lines.get().into_iter().filter(&is_stray).collect::<Vec<_>>();
    let card = move |line: CommentedLine| {
        let fate = move || {
            if may_be_hidden.get() { " is not among the lines shown." } else { " has changed or left the diff." }
        };
        let CommentedLine { place, code } = line.clone();
        view! {
            <div class="card stack tight">
                <p class="small muted">{place}{fate}" It was:"</p>
                <p class="mono">{code}</p>
                <CommentField commenting line />
            </div>
        }
    };
    view! { <For each=strays key=CommentedLine::clone children=card /> }
}

#[component]
pub fn SendComments(subject: Subject, commenting: Commenting) -> impl IntoView {
    let Commenting { comments, allowed, .. } = commenting;
    let count = Memo::new(move |_| comments.written().len());
    let discard = move || {
        let discarded = untrack(|| comments.draft.get());
        comments.draft.clear();
        toast_undo("Discarded the comments", move || {
            discarded.iter().cloned().for_each(|comment| comments.write(comment.line, comment.text));
        });
    };
    let beside = move || {
        view! {
            <span class="grow muted">{move || plural(count.get(), "comment")}</span>
            <Button class="quiet" on_press=discard>"Discard"</Button>
        }
    };
    let noun = if matches!(subject, Subject::Goal(_)) { "goal" } else { "task" };
    let waiting = move || {
        view! { <div class="row">{beside()}<p class="muted">"The "{noun}" cannot be sent back now."</p></div> }
    };
    let action = move || comments.send_back(ruling_now(subject), None);
    view! {
        <div class="card send-back" hidden=move || count.get() == 0>
            <Show when=move || allowed.get() fallback=waiting>
                <Form submit="Send back with comments" action beside />
            </Show>
        </div>
    }
}
