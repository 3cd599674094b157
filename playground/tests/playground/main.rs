use std::collections::HashSet;
use std::fs;

use veinway_playground::file;

#[test]
fn every_built_asset_is_served_under_its_own_etag() {
    let mut etags = HashSet::new();
    for entry in fs::read_dir("dist/assets").unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        let path = format!("assets/{}", name.strip_suffix(".gz").expect("assets are gzipped"));

        let asset = file(&path).unwrap_or_else(|| panic!("{path} is not served"));

        assert!(asset.gzipped == fs::read(entry.path()).unwrap(), "{path} differs");
        assert_eq!(asset.immutable, path != "assets/licenses.txt", "{path}");
        assert!(etags.insert(asset.etag), "{path} shares its ETag");
    }
    assert!(!etags.is_empty());
}

#[test]
fn the_page_is_gzipped_html_that_browsers_revalidate() {
    let page = file("graphiql.html").unwrap();

    assert!(page.gzipped.starts_with(&[0x1f, 0x8b]));
    assert_eq!(page.content_type, "text/html; charset=utf-8");
    assert!(!page.immutable);
}

#[test]
fn other_paths_are_not_found() {
    for path in ["", "assets", "assets/missing.js", "graphiql.html.gz", "../web/graphiql.html"] {
        assert!(file(path).is_none(), "{path}");
    }
}
