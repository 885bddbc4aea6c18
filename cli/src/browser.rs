//! Opening the board, signed in.

use client::Client;
use shared::api::{NewSignInLink, SignInLink};

/// A link that signs one browser in as this client's person, on a canvas or else on the first page.
pub async fn sign_in_link(client: &Client, canvas: Option<&str>) -> anyhow::Result<SignInLink> {
    client.post("/sign-in-links", &NewSignInLink { path: canvas.map(|code| format!("/c/{code}")) }).await
}

/// Opens a sign-in link, and says what became of it. A missing browser is no error.
pub fn open(link: &str) -> String {
    match show(link) {
        true => "The board is open in your browser.".into(),
        false => format!("Open this link in a browser. It signs you in, once:\n{link}"),
    }
}

/// Whether a browser opened it.
pub fn show(link: &str) -> bool {
    has_desktop() && webbrowser::open(link).is_ok()
}

/// Without one, a text browser might take over the terminal.
fn has_desktop() -> bool {
    let signs = ["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME", "BROWSER"];
    !cfg!(target_os = "linux") || signs.iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}
