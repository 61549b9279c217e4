//! Whether a server is the one that was meant.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use millrace_stage::{Context, SettingError};
use ssh2::{CheckResult, HashType, KnownHostFileKind, Session};

/// A server shows one of its keys to each connection, and the user may have given any of them.
pub const KINDS: [&str; 3] =
    ["ssh-ed25519", "ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521", "rsa-sha2-512,rsa-sha2-256,ssh-rsa"];

pub struct Trust {
    /// All are taken to be this server's.
    pub keys: String,
    pub file: String,
}

impl Trust {
    /// For the server that has just shaken hands.
    pub fn accepts(&self, session: &Session, host: &str, port: u16, context: &Context) -> Result<bool, SettingError> {
        let Some((key, _)) = session.host_key() else { return Ok(false) };
        let file = self.read_file(context)?;
        let spellings = [BASE64_STANDARD.encode(key), fingerprint(session)];
        let names_key = |line: &&str| line.split_whitespace().any(|word| spellings.iter().any(|it| it == word));
        if lines(&self.keys).chain(lines(&file)).filter(names_key).any(|line| line.starts_with("@revoked")) {
            return Ok(false);
        }
        let is_plain = |line: &&str| !line.starts_with('@');
        let is_in_file = session.known_hosts().is_ok_and(|mut known| {
            // A line that cannot be read costs only itself.
            lines(&file).filter(is_plain).for_each(|line| _ = known.read_str(line, KnownHostFileKind::OpenSSH));
            matches!(known.check_port(host, port, key), CheckResult::Match)
        });
        Ok(is_in_file || lines(&self.keys).filter(is_plain).any(|line| names_key(&line)))
    }

    pub fn refusal(&self, fingerprint: &str) -> SettingError {
        let message = if self.keys.trim().is_empty() && self.file.is_empty() {
            format!("The server's key is {fingerprint}. If its operator confirms that, add it to Host keys.")
        } else {
            format!("The server's key is {fingerprint}, which is none of those given. Ask its operator why.")
        };
        let field = if self.keys.trim().is_empty() && !self.file.is_empty() { "known_hosts" } else { "host_keys" };
        SettingError::new(field, message).with_code("REMOTE_04")
    }

    fn read_file(&self, context: &Context) -> Result<String, SettingError> {
        if self.file.is_empty() {
            return Ok(String::new());
        }
        super::session::read_small_file("known_hosts", &self.file, context)
            .map_err(|error| error.with_code("REMOTE_03"))
    }
}

/// As OpenSSH shows it.
pub fn fingerprint(session: &Session) -> String {
    format!("SHA256:{}", BASE64_STANDARD_NO_PAD.encode(session.host_key_hash(HashType::Sha256).unwrap_or_default()))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}
