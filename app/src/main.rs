#![allow(dead_code, unused_imports)]
mod ui;

fn main() {
    leptos::mount::mount_to_body(ui::Toasts);
}
