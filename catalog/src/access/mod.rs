//! Who is asking, what they may do and reach, and the trail that they leave.

pub(crate) mod audit;
mod caller;
mod fence;
mod keys;
mod tenants;
mod vault;

pub use caller::Caller;
pub use fence::{Fence, SourceHost};
pub use keys::{Grant, Tenants};
pub(crate) use vault::Keyring;
pub use vault::SecretKey;
