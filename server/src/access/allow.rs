use shared::Rights;

use super::Caller;

/// Who may call a route. For commands, the rules then decide who may do what. A monitor's credential counts only where
/// it is named.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Allow {
    /// No credential is needed, or read.
    Anyone,
    /// Every credential, a mission's too.
    Credential,
    /// Every credential but a mission's.
    Reader,
    /// The same, and a monitor's.
    Scraper,
    /// Every credential but a viewer's.
    Contributor,
    Worker,
    /// An owner, a member or a viewer.
    Person,
    /// An owner or a member.
    Decider,
    Owner,
    /// An owner whose credential is not limited to one canvas.
    HostOwner,
}

impl Allow {
    pub fn admits(self, caller: &Caller) -> bool {
        let rights = caller.rights();
        match self {
            Self::Anyone => true,
            _ if rights == Rights::Monitor => self == Self::Scraper,
            Self::Credential => true,
            Self::Reader | Self::Scraper => !matches!(rights, Rights::Mission(_)),
            Self::Contributor => rights != Rights::Viewer,
            Self::Worker => rights == Rights::Worker,
            Self::Person => rights.is_person(),
            Self::Decider => rights.decides(),
            Self::Owner => rights == Rights::Owner,
            Self::HostOwner => rights == Rights::Owner && caller.scope().is_none(),
        }
    }

    pub fn who(self) -> &'static str {
        match self {
            Self::Anyone => "anyone",
            Self::Credential => "every credential",
            Self::Reader => "every credential but a mission's",
            Self::Scraper => "monitors, and every credential but a mission's",
            Self::Contributor => "every credential but a viewer's",
            Self::Worker => "workers",
            Self::Person => "people",
            Self::Decider => "owners and members",
            Self::Owner => "owners",
            Self::HostOwner => "the owner of this server",
        }
    }
}
