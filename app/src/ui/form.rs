use leptos::prelude::*;
use web_sys::SubmitEvent;

/// A form's `on:submit` handler that stays on the page.
pub fn on_submit(submit: impl Fn() + 'static) -> impl Fn(SubmitEvent) {
    move |event| {
        event.prevent_default();
        submit();
    }
}

/// The lines of a text that are not blank.
pub fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

/// A [`Select`]'s options, from each one's value and text.
pub fn options(options: &[(&str, &str)]) -> Vec<(String, String)> {
    options.iter().map(|&(value, text)| (value.to_owned(), text.to_owned())).collect()
}

/// What a field holds: a value's text, to begin with.
pub fn typed(value: impl std::fmt::Display) -> RwSignal<String> {
    RwSignal::new(value.to_string())
}

/// What was typed, unless that is blank.
pub fn filled(field: RwSignal<String>) -> Option<String> {
    Some(field.read().trim().to_owned()).filter(|text| !text.is_empty())
}

/// Why a form was refused, while it is.
pub fn problem(message: RwSignal<Option<String>>) -> AnyView {
    super::live(move || message.get().map_or_else(super::nothing, super::failure))
}

fn field(label: &'static str, hint: Option<&'static str>, control: AnyView) -> impl IntoView {
    view! {
        <div class="field">
            <label><span class="label">{label}</span>{control}</label>
            {hint.map(|hint| view! { <p class="hint">{hint}</p> })}
        </div>
    }
}

#[component]
pub fn TextInput(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(optional)] hint: Option<&'static str>,
    #[prop(optional)] placeholder: Option<&'static str>,
    /// A regular expression that the browser checks before submitting.
    #[prop(optional)]
    pattern: Option<&'static str>,
    #[prop(optional)] required: bool,
    /// For commands, paths and ids.
    #[prop(optional)]
    mono: bool,
) -> impl IntoView {
    let control = view! {
        <input
            class="input"
            class:mono=mono
            autocomplete="off"
            autocapitalize=mono.then_some("none")
            placeholder=placeholder
            pattern=pattern
            required=required
            prop:value=value
            on:input=move |event| value.set(event_target_value(&event))
        />
    };
    field(label, hint, control.into_any())
}

/// The field that the `/` key focuses.
#[component]
pub fn SearchInput(label: &'static str, value: RwSignal<String>) -> impl IntoView {
    view! {
        <input
            type="search"
            class="input"
            aria-label=label
            placeholder=label
            prop:value=value
            on:input=move |event| value.set(event_target_value(&event))
        />
    }
}

/// Grows with its text. Ctrl+Enter submits its form.
#[component]
pub fn TextArea(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(optional)] hint: Option<&'static str>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional)] required: bool,
    #[prop(optional)] mono: bool,
    /// The key that moves the focus into it.
    #[prop(optional)]
    shortcut: Option<&'static str>,
) -> impl IntoView {
    let control = view! {
        <textarea
            aria-keyshortcuts=shortcut
            class="input"
            class:mono=mono
            rows="3"
            autocapitalize=mono.then_some("none")
            placeholder=placeholder
            required=required
            prop:value=value
            on:input=move |event| value.set(event_target_value(&event))
        ></textarea>
    };
    field(label, hint, control.into_any())
}

#[component]
pub fn Select(
    label: &'static str,
    value: RwSignal<String>,
    /// Each option's value and its text.
    options: Vec<(String, String)>,
    #[prop(optional)] hint: Option<&'static str>,
) -> impl IntoView {
    let option = move |(key, text): (String, String)| {
        let own = key.clone();
        view! { <option value=key prop:selected=move || *value.read() == own>{text}</option> }
    };
    let control = view! {
        <select class="input" on:change=move |event| value.set(event_target_value(&event))>
            {options.into_iter().map(option).collect_view()}
        </select>
    };
    field(label, hint, control.into_any())
}

#[component]
pub fn Checkbox(label: &'static str, value: RwSignal<bool>) -> impl IntoView {
    view! {
        <label class="check">
            <input type="checkbox" prop:checked=value on:change=move |event| value.set(event_target_checked(&event)) />
            {label}
        </label>
    }
}
