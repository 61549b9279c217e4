//! Amazon S3, and the stores that speak its protocol.
//!
//! `object_store` signs the requests and finds the host's credentials. Its own client is not used, because it cannot
//! list a bucket in which any key has an empty part, nor set an ACL or an encryption context.

mod client;
mod connection;
mod credentials;
mod destination;
mod encryption;
mod location;
mod objects;
mod origin;
mod reply;
mod upload;

pub use destination::S3Destination;
pub use origin::S3Origin;

const LIBRARY: &str = "s3";
/// The folder for the destination's copies of its open objects, which the origin passes over.
const STAGING_FOLDER: &str = "_millrace/";
