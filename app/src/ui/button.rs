use leptos::prelude::*;

/// A button, described and then finished with [`Button::on`] or [`Button::to`].
pub struct Button {
    label: String,
    class: String,
    key: Option<&'static str>,
    advance: bool,
}

pub fn button(label: impl Into<String>) -> Button {
    Button { label: label.into(), class: "btn".into(), key: None, advance: false }
}

/// A button that changes something, which a viewer is not shown.
pub fn decision(label: impl Into<String>) -> Button {
    button(label).class("decides")
}

impl Button {
    /// `primary`, `quiet` or `danger`.
    pub fn class(mut self, class: &str) -> Self {
        self.class = format!("{} {class}", self.class);
        self
    }

    pub fn key(self, key: &'static str) -> Self {
        Self { key: Some(key), ..self }
    }

    /// After its key, the focus moves on to the next row.
    pub fn advance(self) -> Self {
        Self { advance: true, ..self }
    }

    pub fn on(self, click: impl Fn() + 'static) -> AnyView {
        self.build(Box::new(click))
    }

    // Not generic, so that the WASM holds it once.
    fn build(self, click: Box<dyn Fn()>) -> AnyView {
        let Self { label, class, key, advance } = self;
        view! {
            <button type="button" class=class aria-keyshortcuts=key data-advance=advance on:click=move |_| click()>
                {label}
            </button>
        }
        .into_any()
    }

    pub fn to(self, href: String) -> AnyView {
        view! { <a class=self.class aria-keyshortcuts=self.key href=href>{self.label}</a> }.into_any()
    }
}

/// The chevron that shows or hides what `label` names.
pub fn fold(label: String, expanded: RwSignal<bool>) -> AnyView {
    view! {
        <button
            class="btn quiet square fold"
            aria-label=label
            aria-expanded=move || expanded.get().to_string()
            on:click=move |_| expanded.set(!expanded.get_untracked())
        >
            {super::Icon::Chevron.view()}
        </button>
    }
    .into_any()
}
