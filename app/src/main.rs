#![allow(dead_code, unused_imports)]
mod data;
mod documents;
mod outbox;
mod phones;
mod ui;

fn main() {
    leptos::mount::mount_to_body(ui::Toasts);
}
