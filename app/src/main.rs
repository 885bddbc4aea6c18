//! Tandem's board. `data` talks to the server, `ui` is the design system, `shell` holds the routes and the navigation,
//! and `work` is what screens share about tasks and goals. Every other folder is a screen.

mod board;
mod data;
mod digest;
mod documents;
mod goal;
mod import;
mod inbox;
mod outbox;
mod phones;
mod plan;
mod record;
mod roadmap;
mod settings;
mod shell;
mod task;
mod team;
mod ui;
mod work;
mod workers;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(shell::App);
}
