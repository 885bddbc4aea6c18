//! The screens that the navigation, the palette and the keyboard lead to.

use crate::ui::IconName;

/// Where a phone lists a place. The sidebar has all but those under Settings.
#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    TabBar,
    Menu,
    UnderSettings,
}

pub struct Place {
    pub name: &'static str,
    pub path: &'static str,
    pub icon: IconName,
    /// Its key after G.
    pub key: &'static str,
    pub listed: Listed,
}

pub const PLACES: &[Place] = &[
    Place { name: "Inbox", path: "inbox", icon: IconName::Inbox, key: "i", listed: Listed::TabBar },
    Place { name: "Board", path: "board", icon: IconName::Board, key: "b", listed: Listed::TabBar },
    Place { name: "Roadmap", path: "roadmap", icon: IconName::Roadmap, key: "m", listed: Listed::Menu },
    Place { name: "Schedules", path: "schedules", icon: IconName::Repeat, key: "c", listed: Listed::Menu },
    Place { name: "Since you left", path: "digest", icon: IconName::Clock, key: "l", listed: Listed::Menu },
    Place { name: "Briefing", path: "briefing", icon: IconName::Briefing, key: "f", listed: Listed::TabBar },
    Place { name: "Documents", path: "documents", icon: IconName::Documents, key: "d", listed: Listed::Menu },
    Place { name: "Record", path: "record", icon: IconName::Record, key: "r", listed: Listed::Menu },
    Place { name: "Workers", path: "workers", icon: IconName::Workers, key: "w", listed: Listed::Menu },
    Place { name: "Team", path: "team", icon: IconName::Team, key: "t", listed: Listed::UnderSettings },
    Place { name: "Phones", path: "phones", icon: IconName::Phone, key: "p", listed: Listed::UnderSettings },
    Place {
        name: "Import and export",
        path: "import",
        icon: IconName::Import,
        key: "e",
        listed: Listed::UnderSettings,
    },
    Place { name: "Settings", path: "settings", icon: IconName::Settings, key: "s", listed: Listed::Menu },
];

/// The place that an address belongs to.
pub fn place_of(address: &str) -> &str {
    match address.split('/').nth(3).unwrap_or_default() {
        "goals" if address.ends_with("/plan") => "inbox",
        "" | "tasks" | "goals" => "board",
        "team" | "phones" | "import" => "settings",
        place => place,
    }
}
