//! `#define`. A body need not be whole code, so only the calls in it are read.

use graphflow_text::is_among;

use super::super::kit::*;
use super::super::preprocessor::{Kind, tokens};

const KEYWORDS: &str = "if while for switch return sizeof defined typeof __typeof__ decltype alignof catch \
    void int char long unsigned const volatile __attribute__ __declspec __VA_OPT__ _Pragma";

pub(super) fn define<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (is_function, body) = (node.is("preproc_function_def"), node.field("value"));
    // The preprocessor knows no scopes.
    (x.place.home, x.place.owner) = (ScopeId::FILE, None);
    if !is_function && body.is_none() {
        return DONE;
    }
    let def = x.define(
        if is_function { SymbolKind::Macro } else { SymbolKind::Constant },
        node.field("name")?,
        node,
    );
    x.sign(def, node, body.filter(|_| is_function));
    x.place.owner = Some(def);
    let Some(body) = body else { return DONE };
    let parameters =
        Vec::from_iter(node.field("parameters").parts().into_iter().map(|one| x.text(one)));
    let (text, mut line, mut counted) = (x.text(body), body.line(), 0);
    let all = tokens(text);
    for (at, token) in all.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word) {
        let before = at.checked_sub(1).map(|before| all[before]);
        // After a type, it is declared rather than called.
        let is_bare = before.is_none_or(|before| match before.kind {
            Kind::Word => is_among(before.text, "return else do throw"),
            _ => ![".", "->", "::", "#"].contains(&before.text),
        });
        let is_call = all.get(at + 1).is_some_and(|next| next.text == "(");
        let is_alias = all.len() == 1 && !is_function;
        if (is_call || is_alias)
            && is_bare
            && !parameters.contains(&token.text)
            && !is_among(token.text, KEYWORDS)
            && token.text != x.text(node.field("name")?)
        {
            line += text[counted..token.start].matches('\n').count() as u32;
            counted = token.start;
            let (name, start) = (x.lookup(token.text), body.start_byte() + token.start);
            let name = x.add(name);
            x.record_at(
                name,
                if is_call { EdgeKind::Calls } else { EdgeKind::References },
                line,
                start..start + token.text.len(),
            );
            if is_alias {
                x.def(def).value = name;
            }
        }
    }
    DONE
}
