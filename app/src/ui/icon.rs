use leptos::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IconName {
    Board,
    Briefing,
    Chevron,
    Clock,
    Close,
    Copy,
    Documents,
    Import,
    Inbox,
    More,
    Phone,
    Record,
    Repeat,
    Roadmap,
    Search,
    Settings,
    Switch,
    Team,
    Workers,
}

impl IconName {
    /// Strokes on a grid of 16 by 16.
    fn path(self) -> &'static str {
        match self {
            Self::Board => "M2 2.5h3v11H2zM6.5 2.5h3v6h-3zM11 2.5h3v8.5h-3z",
            Self::Briefing => {
                "M8 4c-1.5-1.2-3.5-1.5-6-1.2v9.7c2.5-.3 4.5 0 6 1.2 1.5-1.2 3.5-1.5 6-1.2V2.8c-2.5-.3-4.5 0-6 1.2v9.5"
            }
            Self::Chevron => "M4.5 6.5L8 10l3.5-3.5",
            Self::Clock => "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3.2l2 1.3",
            Self::Close => "M4 4l8 8M12 4l-8 8",
            Self::Copy => "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
            Self::Documents => "M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4",
            Self::Import => "M8 2v8M5 7l3 3 3-3M2.5 11v2.5h11V11",
            Self::Inbox => "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
            Self::More => "M2.5 4h11M2.5 8h11M2.5 12h11",
            Self::Phone => "M4.5 2h7v12h-7zM7.3 11.7h1.4",
            Self::Record => "M6 4h8M6 8h8M6 12h8M2.5 4H3M2.5 8H3M2.5 12H3",
            Self::Repeat => "M2.5 7.5v-3h11l-2-2M13.5 8.5v3h-11l2 2",
            Self::Roadmap => "M2 4h6M5 8h7M9 12h5",
            Self::Search => "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3 3",
            Self::Settings => {
                "M2 5h7M12 5h2M2 11h2M7 11h7M10.5 3.5a1.5 1.5 0 100 3 1.5 1.5 0 000-3zM5.5 9.5a1.5 1.5 0 100 3 1.5 1.5 0 000-3z"
            }
            Self::Switch => "M5.5 6L8 3.5 10.5 6M5.5 10L8 12.5l2.5-2.5",
            Self::Team => {
                "M6 3a2.2 2.2 0 100 4.4A2.2 2.2 0 006 3zM1.8 13c.3-4.5 8.1-4.5 8.4 0M10.7 3.2a2.2 2.2 0 010 4M12.3 9.9c1.1.5 1.8 1.6 1.9 3.1"
            }
            Self::Workers => "M2 3h12v10H2zM4.7 6.2L6.7 8l-2 1.8M8.5 10h2.8",
        }
    }
}

#[component]
pub fn Icon(name: IconName) -> impl IntoView {
    view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=name.path() /></svg> }
}
