import { isComment } from '../syntax/comments.ts';
import { isCall, type Node, oneOf, parts } from '../syntax/tree.ts';
import { calleeOf } from './shapes.ts';

const isDeclarationOnly = oneOf(`ERROR import_statement import_from_statement import_declaration use_declaration
  using_directive namespace_use_declaration preproc_include require_expression require_once_expression declare_statement
  include_expression include_once_expression extern_modifier
  type type_annotation type_arguments type_parameters type_alias_declaration type_declaration type_item literal_type
  ambient_declaration array_type template_argument_list array_declarator bitfield_clause
  attribute_item inner_attribute_item attribute_list annotation decorator macro_definition
  assert_statement static_assert_declaration match_pattern case_pattern switch_label`);

/** Names, labels and patterns: changing one mostly breaks the build. */
const NAMING_FIELDS = new Set(['key', 'pattern', 'source', 'length', 'return_type', 'type']);

const LOGGING =
  /(^|[.>:$@_])(console|s?log|logger|logging|tracing|warnings)(\(\))?(\.|::|->)\w+$|^(trace|debug|info|warn|error|dbg|eprintln|debug_assert\w*|assert(_eq|_ne)?)!$/i;
const LOADING = /^(require|require_relative|import|include_str!|include_bytes!|env!|cfg!)$/;
/** Sizes that change only how fast the code runs. */
const TUNING = /(with_capacity|reserve|Grow|ensureCapacity|[sS]leep|StringBuilder)$/;
const ENTRY_GUARD = /^if\s*\(?(__name__ ==|TYPE_CHECKING|typing\.TYPE_CHECKING|require\.main ===|import\.meta\.main)/;

/** Code in which a mutant would not compile, or would change nothing that a test should check. */
export function isSkipped(node: Node): boolean {
  if (isComment(node) || isDeclarationOnly(node) || NAMING_FIELDS.has(node.field ?? '')) return true;
  if (node.type === 'if_statement') return ENTRY_GUARD.test(node.text);
  if (node.field === 'condition' && node.parent?.type.startsWith('preproc')) return true;
  // The capacity of a Go slice.
  if (node.parent?.parent?.text.startsWith('make(') && node === parts(node.parent)[2]) return true;
  const call = node.type === 'expression_statement' ? node.children[0] : node;
  if (!call || !isCall(call)) return false;
  const callee = calleeOf(call).slice(-80);
  return LOGGING.test(callee) || LOADING.test(callee) || TUNING.test(callee);
}
