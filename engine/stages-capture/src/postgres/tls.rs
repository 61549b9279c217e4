//! What each `sslmode` checks of the server's certificate.

use std::sync::Arc;

use millrace_connect::{ClientTls, pem_with_line_breaks};
use millrace_stage::{LongText, SettingError};
use millrace_stages_database::{Login, Tls};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

/// It takes a certificate for any name and, without `roots`, from any authority.
#[derive(Debug)]
struct Lenient {
    roots: Option<RootCertStore>,
    algorithms: WebPkiSupportedAlgorithms,
}

pub fn config(login: &Login) -> Result<Option<ClientConfig>, SettingError> {
    if login.tls == Tls::Disable {
        return Ok(None);
    }
    let pem = &login.ca_certificate;
    let mut config = ClientTls { ca_certificate: LongText(pem.clone()), ..ClientTls::default() }.config()?;
    let roots = match login.tls {
        Tls::Disable | Tls::Prefer | Tls::Require => None,
        Tls::VerifyCa if !pem.trim().is_empty() => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(
                CertificateDer::pem_slice_iter(pem_with_line_breaks(pem).as_bytes()).flatten(),
            );
            Some(roots)
        }
        // Anyone can get a certificate from a public authority, so there the name has to be checked.
        Tls::VerifyCa | Tls::VerifyFull => return Ok(Some(config)),
    };
    let algorithms = config.crypto_provider().signature_verification_algorithms;
    config.dangerous().set_certificate_verifier(Arc::new(Lenient { roots, algorithms }));
    Ok(Some(config))
}

impl ServerCertVerifier for Lenient {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&certificate, roots, chain, now, self.algorithms.all)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
