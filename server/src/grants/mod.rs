//! Giving and ending access: credentials, the single-use codes that are traded for them, and their names.

pub mod codes;
mod home_tokens;
mod issuing;
pub(crate) mod names;

pub(crate) use home_tokens::end_replaced_tokens;
pub use issuing::{issue, resume, revoke, revoke_device, sign_out};
