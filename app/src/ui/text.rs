//! The smallest pieces of a view. As functions they are in the WASM once, however often they are used.

use std::fmt::Display;

use leptos::prelude::*;

use super::is_safe_link;

/// A paragraph, or nothing for an empty text.
pub fn paragraph(class: &'static str, text: &str) -> AnyView {
    if text.is_empty() { ().into_any() } else { view! { <p class=class>{text.to_owned()}</p> }.into_any() }
}

pub fn span(class: &'static str, text: &dyn Display) -> AnyView {
    view! { <span class=class>{text.to_string()}</span> }.into_any()
}

pub fn link(class: &'static str, href: String, text: &dyn Display) -> AnyView {
    view! { <a class=class href=href>{text.to_string()}</a> }.into_any()
}

/// A link to an address that someone else gave. Unless it is a web address, it is only text.
pub fn outside_link(url: &str, text: &str) -> AnyView {
    if !is_safe_link(url) {
        return span("", &text);
    }
    view! { <a class="link" href=url.to_owned() target="_blank" rel="noopener noreferrer">{text.to_owned()}</a> }
        .into_any()
}

pub fn group(class: &'static str, children: Vec<AnyView>) -> AnyView {
    if children.is_empty() { ().into_any() } else { view! { <div class=class>{children}</div> }.into_any() }
}

/// A titled list, or nothing if it has no items.
pub fn listing(title: &str, items: Vec<AnyView>) -> AnyView {
    if items.is_empty() { ().into_any() } else { titled(title, group("list", items)) }
}

pub fn titled(title: &str, content: AnyView) -> AnyView {
    view! { <section class="section"><h2>{title.to_owned()}</h2>{content}</section> }.into_any()
}

pub fn folded(summary: &str, content: AnyView) -> AnyView {
    view! { <details><summary>{summary.to_owned()}</summary>{content}</details> }.into_any()
}

/// What a command printed. It scrolls, so the keyboard must reach it.
pub fn output(text: &str) -> AnyView {
    view! { <pre class="output" tabindex="0">{text.to_owned()}</pre> }.into_any()
}

/// Names beside their values.
pub fn facts(facts: Vec<(&'static str, AnyView)>) -> AnyView {
    let facts = facts.into_iter().map(|(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> });
    view! { <dl class="facts">{facts.collect_view()}</dl> }.into_any()
}

pub fn nothing() -> AnyView {
    ().into_any()
}

pub fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
