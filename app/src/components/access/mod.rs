//! Getting access, giving it by a link, and giving it up.

mod provider;
mod sign_out;
mod single_use;

pub use provider::{OtherCanvases, is_verified, sign_in_link, signed_in_as};
pub use sign_out::sign_out;
pub use single_use::{QrCode, WhileUnused, code_after};
