//! Who a caller is: the credentials that the server knows, and the names under which it answers.

mod addresses;
mod allow;
mod caller;
mod credentials;
mod homes;
mod throttle;

pub use addresses::Addresses;
pub use allow::Allow;
pub use caller::Caller;
pub(crate) use credentials::is_home_token;
pub use credentials::{Credentials, is_mission_token};
pub(crate) use homes::HomeTokens;
use sha2::{Digest, Sha256};
pub(crate) use throttle::{Failures, LinkRate, Rate};

use crate::store::TokenHash;

pub(crate) fn hash(token: &str) -> TokenHash {
    Sha256::digest(token).into()
}
