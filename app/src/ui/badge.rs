use leptos::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Info,
    /// Kept for what Tandem observed or a person decided. An agent's claim is `Plain`.
    Good,
    Warn,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Info => "info",
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
        }
    }
}

pub fn badge(tone: Tone, text: impl Into<String>) -> AnyView {
    view! { <span class=format!("badge {}", tone.class())>{text.into()}</span> }.into_any()
}

/// Decoration only: the text beside it says the same.
pub fn dot(tone: Tone) -> AnyView {
    view! { <span class=format!("dot {}", tone.class())></span> }.into_any()
}

pub fn progress(done: usize, total: usize) -> AnyView {
    view! {
        <span class="progress" role="img" aria-label=format!("{done} of {total} done")>
            <span style:width=format!("{}%", done * 100 / total.max(1))></span>
        </span>
    }
    .into_any()
}
