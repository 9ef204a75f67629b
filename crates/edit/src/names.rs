//! What a language allows as a name.

use graphflow_graph::Family;
use graphflow_text::{bare_name, is_among};

pub(crate) fn is_keyword(family: Family, name: &str) -> bool {
    let own = match family {
        Family::Python => {
            "False None True and as assert async await class def del elif except finally from global import in is lambda nonlocal not or pass raise try with yield"
        }
        Family::Script => {
            "await case catch class const debugger default delete do enum export extends false finally function import in instanceof let new null super switch this throw true try typeof var void with yield"
        }
        Family::Rust => {
            "as async await const crate dyn enum extern false fn gen impl in let loop match mod move mut pub ref self Self static struct super trait true try type unsafe use where"
        }
        Family::Go => {
            "case chan const default defer fallthrough func go goto import interface map package range select struct switch type var"
        }
        Family::C => {
            "auto case char class const default delete do double enum extern float goto int long new operator short signed sizeof static struct switch template this typedef union unsigned void"
        }
        Family::Jvm => {
            "abstract assert boolean byte case catch char class const default do double enum extends false final finally float goto implements import instanceof int interface long native new null package private protected public short static super switch synchronized this throw throws true try void"
        }
        Family::CSharp => {
            "as base bool case catch class const default do double enum event false fixed foreach in int interface is lock namespace new null object operator out override params private public ref static string struct switch this throw true try using void"
        }
        Family::Swift => {
            "as case catch class default defer do enum extension false func guard import in init is let nil operator protocol repeat self static struct switch throw true try var where"
        }
        Family::Ruby => {
            "and begin case class def do elsif end ensure false in module next nil not or rescue self super then true unless until when yield"
        }
        Family::Php => {
            "array as case catch class const default do echo foreach function list match namespace new print static switch throw try use"
        }
        Family::Dart => {
            "assert case catch class const default do enum extends false final finally in is new null rethrow super switch this throw true try var void with"
        }
        Family::Lua => {
            "and do elseif end false function goto in local nil not or repeat then true until"
        }
        Family::Zig => {
            "and catch comptime const defer enum errdefer error export extern fn inline or orelse pub struct switch test try union unreachable var"
        }
        Family::Elixir => "after and catch do end false fn in nil not or rescue true when",
        Family::Sql => "and as from group not null or order select table where",
        Family::Terraform => "false in null true",
        Family::Shell => "case do done elif esac fi function in then until",
    };
    is_among(name, own) || is_among(name, "if else for while break continue return")
}

pub(crate) fn is_identifier(family: Family, name: &str) -> bool {
    let (bare, is_extra) = (bare_name(name), |c: char| {
        (c == '$' && matches!(family, Family::Script | Family::Jvm))
            || (family == Family::Terraform && c == '-')
            || (family == Family::Shell && "-:.".contains(c))
    });
    let marks = match family {
        Family::Ruby => "@!?=",
        Family::Elixir => "!?",
        Family::Script => "$#",
        Family::Php | Family::Jvm => "$",
        Family::Rust => "r#",
        _ => "",
    };
    bare.starts_with(|c: char| !c.is_numeric())
        && bare.chars().all(|c| c.is_alphanumeric() || c == '_' || is_extra(c))
        && name.replacen(bare, "", 1).chars().all(|c| marks.contains(c))
}

/// Whether Go lets other packages use the name.
pub(crate) fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
