//! The explorer and GraphiQL, embedded in the binary. It knows nothing of the HTTP server.
//!
//! The pages' source is in `web/`. What Vite builds from it is committed in `dist/`, gzipped, so
//! that building this crate needs neither Node nor a network.

use std::borrow::Cow;

use rust_embed::Embed;

/// The `Content-Security-Policy` for the pages: nothing is loaded from or sent to another origin.
/// Styles may be inline because the libraries of dialogs and widgets inject theirs.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

/// The addresses of the explorer's views, as route patterns. Each is answered with `index.html`,
/// whose script then draws the view.
pub const VIEWS: [&str; 14] = [
    "/",
    "/search",
    "/asset/{id}",
    "/asset/{id}/{tab}",
    "/lineage",
    "/workbench",
    "/alerts",
    "/alerts/{id}",
    "/glossary",
    "/glossary/{id}",
    "/sources",
    "/pipelines",
    "/manage",
    "/manage/{section}",
];

/// A page or one of its assets.
#[derive(Debug, Clone)]
pub struct File {
    /// The body, to be sent with `Content-Encoding: gzip`.
    pub gzipped: Cow<'static, [u8]>,
    pub content_type: &'static str,
    /// The value of the `ETag` header, quotes included.
    pub etag: String,
    /// Whether the name holds a hash of the content, so that a browser may keep it for good.
    pub immutable: bool,
}

#[derive(Embed)]
#[folder = "dist"]
struct Dist;

/// The file at `path`, which has no leading slash: `<page>.html` or `assets/<name>`.
pub fn file(path: &str) -> Option<File> {
    let embedded = Dist::get(&format!("{path}.gz"))?;
    let (content_type, immutable) = match path.rsplit_once('.')?.1 {
        "html" => ("text/html; charset=utf-8", false),
        "txt" => ("text/plain; charset=utf-8", false),
        "css" => ("text/css; charset=utf-8", true),
        "js" => ("text/javascript; charset=utf-8", true),
        "svg" => ("image/svg+xml", true),
        _ => return None,
    };
    let hash = u128::from_be_bytes(*embedded.metadata.sha256_hash().first_chunk()?);
    Some(File { gzipped: embedded.data, content_type, etag: format!("\"{hash:032x}\""), immutable })
}
