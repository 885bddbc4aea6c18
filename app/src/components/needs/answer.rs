//! An answer that is being written. It remembers its question, which may be settled or replaced before it is sent.

use leptos::prelude::*;
use shared::{Command, Need, Subject, Text};

use crate::components::act::{ruling_now, submit};
use crate::ui::*;

#[derive(Clone, Copy)]
struct AnswerDraft {
    text: FieldDraft,
    question: FieldDraft,
}

impl AnswerDraft {
    fn of(subject: Subject) -> Self {
        let [text, question] = ["answer", "answered"].map(|name| FieldDraft::new(format!("{name}.{subject}")));
        Self { text, question }
    }

    fn discard(self) {
        self.text.clear();
        self.question.clear();
    }
}

/// One tap answers. Words that were begun in the field go along, so that none are lost.
#[component]
pub fn AnswerOptions(subject: Subject, need: Need) -> impl IntoView {
    let (draft, in_flight) = (AnswerDraft::of(subject), InFlight::default());
    // A question that takes another's place must not catch the tap that was meant for that one.
    let is_shown = RwSignal::new(false);
    let arrivals = Arrivals::among(move || is_shown.get().then(String::new).into_iter().collect());
    Effect::new(move || is_shown.set(true));
    let disabled = Signal::derive(move || arrivals.any());
    let question = StoredValue::new(need.detail.to_string());
    let button = |option: Text| {
        let label = option.to_string();
        let choose = move || {
            let is_for_this = draft.question.edited().is_none_or(|asked| asked == *question.read_value());
            let typed = draft.text.filled().filter(|_| is_for_this);
            let answer = joined([option.to_string()].into_iter().chain(typed.clone()), "\n\n");
            let sent = submit(Command::Retry(ruling_now(subject).because(&answer)), "Answered");
            async move {
                match sent.await {
                    Ok(()) if typed.is_some() => draft.discard(),
                    Ok(()) => {}
                    Err(error) => toast_error(error.message),
                }
            }
        };
        view! { <DecideButton in_flight disabled on_press=choose>{label}</DecideButton> }
    };
    (!need.options.is_empty()).then(|| {
        view! { <div class="row options" role="group" aria-label="Options">{need.options.into_iter().map(button).collect_view()}</div> }
    })
}

#[component]
pub fn AnswerForm(subject: Subject, question: String) -> impl IntoView {
    let (draft, question) = (AnswerDraft::of(subject), StoredValue::new(question));
    let adopt = move || draft.question.set(question.get_value());
    Effect::new(move || match (draft.text.edited(), draft.question.edited()) {
        (Some(_), None) => adopt(),
        (None, Some(_)) => draft.question.clear(),
        _ => {}
    });
    let earlier = move || draft.question.edited().filter(|asked| *asked != *question.read_value());
    let action = move || {
        let command = Command::Retry(ruling_now(subject).because(&draft.text.get()));
        let sent = earlier().is_none().then(|| submit(command, "Answered"));
        async move {
            let sent = sent.ok_or("This was written for an earlier question. Keep it for this one, or discard it.")?;
            sent.await.map_err(|error| error.message)?;
            draft.question.clear();
            Ok::<(), String>(())
        }
    };
    view! {
        <Form submit="Answer" draft=draft.text action>
            <TextArea label="Your answer" value=draft.text required=true shortcut="A" />
            <Show when=move || earlier().is_some()>
                <div class="notice warn stack tight">
                    <p class="verbatim">"You wrote this for an earlier question: "{earlier}</p>
                    <div class="row">
                        <Button on_press=adopt>"Keep it for this one"</Button>
                        <Button class="quiet" on_press=move || draft.discard()>"Discard"</Button>
                    </div>
                </div>
            </Show>
        </Form>
    }
}

/// For the page of a task or a goal that asks nothing now.
#[component]
pub fn UnsentAnswer(subject: Subject) -> impl IntoView {
    let draft = AnswerDraft::of(subject);
    move || {
        let text = draft.text.filled()?;
        Some(view! {
            <section class="card stack" aria-label="Unsent answer">
                <div class="row nowrap">
                    <h2 class="grow">"Your answer was not sent, and its question is closed"</h2>
                    <Button on_press=move || draft.discard()>"Discard"</Button>
                </div>
                <p class="quote verbatim">{draft.question.get()}</p>
                <Copyable text />
            </section>
        })
    }
}
