const BONUS = 100
const GREETING = "\"hello\"\\"

library c
function magnitude as abs = $sign->Ii
function first as memchr = $node.r Ii Iu->*$node
function copy as strdup = S->Scm{free=free}
function bytes as strlen = [$odd]->Iu

struct node = (value:Ic next:*$node visit:*($node.r ...->))
struct odd = (Ic Ii{a:3,_:2,b:5} (Is | Nf)@8 <Nf;2> Sp3{4} Ndz)!2
c typedef const enum sign { MINUS = -1 } sign __attribute__((aligned(8)));
