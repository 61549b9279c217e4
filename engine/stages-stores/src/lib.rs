//! The stages for S3 and SFTP.
