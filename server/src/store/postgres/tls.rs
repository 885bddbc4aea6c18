//! libpq's `sslmode`, `sslrootcert`, `sslcert` and `sslkey`, on rustls.

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;

#[derive(Default)]
pub(super) struct TlsOptions {
    mode: Option<String>,
    roots: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

pub(super) struct Tls {
    pub mode: SslMode,
    pub config: ClientConfig,
    /// What to do about a handshake that fails.
    pub advice: &'static str,
}

impl TlsOptions {
    /// Also gives the rest of an address's query.
    pub fn take_from(query: &str) -> (Self, String) {
        let (mut options, mut rest) = (Self::default(), Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            // A plus is no space here.
            let escaped = pair.replace('+', "%2B");
            let (key, value) = url::form_urlencoded::parse(escaped.as_bytes()).next().unwrap_or_default();
            match &*key {
                "sslmode" => options.mode = Some(value.into()),
                "sslrootcert" => options.roots = Some(value.into()),
                "sslcert" => options.certificate = Some(value.into()),
                "sslkey" => options.key = Some(value.into()),
                _ => rest.push(pair),
            }
        }
        (options, rest.join("&"))
    }

    /// Unlike libpq, it sends nothing to another computer unprotected unless the address says so.
    pub fn settle(self, is_local: bool) -> anyhow::Result<Tls> {
        let default = if is_local && self.roots.is_none() { "prefer" } else { "verify-full" };
        let name = self.mode.as_deref().unwrap_or(default);
        let mode = match name {
            "disable" => SslMode::Disable,
            "allow" | "prefer" => SslMode::Prefer,
            "require" | "verify-ca" | "verify-full" => SslMode::Require,
            _ => bail!("`sslmode` is one of disable, allow, prefer, require, verify-ca and verify-full"),
        };
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without CMake")]
        let provider = Arc::new(ring::default_provider());
        let (checks_name, algorithms) = (name == "verify-full", provider.signature_verification_algorithms);
        let verifier: Arc<dyn ServerCertVerifier> = match self.roots.as_deref().filter(|_| mode != SslMode::Disable) {
            None | Some("system") if checks_name => Arc::new(
                rustls_platform_verifier::Verifier::new(provider.clone())
                    .context("this computer's certificate authorities cannot be read. Name a file in `sslrootcert`")?,
            ),
            Some("system") => bail!("`sslrootcert=system` needs `sslmode=verify-full`"),
            None if name == "verify-ca" => bail!("`sslmode=verify-ca` needs the authority's file in `sslrootcert`"),
            path => Arc::new(Verifier { trusted: path.map(Trusted::read).transpose()?, checks_name, algorithms }),
        };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = builder.dangerous().with_custom_certificate_verifier(verifier);
        let mut config = match (&self.certificate, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let key = PrivateKeyDer::from_pem_file(key).with_context(|| format!("cannot read the key in {key}"))?;
                builder.with_client_auth_cert(certificates(certificate)?, key)?
            }
            _ => bail!("`sslcert` and `sslkey` go together"),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        let advice = match self.mode {
            None => {
                "Name the file of its certificate's authority in the address's `sslrootcert`, \
                 or on a network that you trust add `sslmode=disable`"
            }
            Some(_) => "Check the address's `sslmode` and `sslrootcert`",
        };
        Ok(Tls { mode, config, advice })
    }
}

fn certificates(path: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let certificates = read.with_context(|| format!("cannot read the certificates in {path}"))?;
    ensure!(!certificates.is_empty(), "{path} holds no certificate in PEM");
    Ok(certificates)
}

#[derive(Debug)]
struct Trusted {
    certificates: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
}

impl Trusted {
    fn read(path: &str) -> anyhow::Result<Self> {
        let (certificates, mut roots) = (certificates(path)?, RootCertStore::empty());
        roots.add_parsable_certificates(certificates.iter().cloned());
        Ok(Self { certificates, roots })
    }
}

/// Checks as much of a certificate as the mode asks for.
#[derive(Debug)]
struct Verifier {
    trusted: Option<Trusted>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(Trusted { certificates, roots }) = &self.trusted {
            let parsed = ParsedCertificate::try_from(own)?;
            match verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, self.algorithms.all) {
                // PostgreSQL's manual has a server show its authority's own certificate, which rustls refuses.
                Err(Error::InvalidCertificate(CertificateError::Other(_)))
                    if certificates.iter().any(|trusted| trusted[..] == own[..]) => {}
                checked => checked?,
            }
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
