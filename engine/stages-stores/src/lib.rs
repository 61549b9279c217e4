//! The stages for S3 and SFTP.

mod reading;
mod s3;
mod sftp;

use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![Entry::of::<s3::S3Origin>(), Entry::of::<s3::S3Destination>(), Entry::of::<sftp::SftpOrigin>()]
}

/// A name as a setting must hold it: without what would start an expression.
fn literal(name: &str) -> String {
    name.replace("${", "${'$'}{")
}
