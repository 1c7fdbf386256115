# Shapes that the static framebuilder has thunks for, beside those of the functions in this folder.
#
# One line serves every signature that travels the same way: Ii stands for any 32-bit integer, and
# Ip for any pointer, string, array, r or o argument or 64-bit integer.

# Up to three integers and pointers, in any order
->
->Ii
->Ip
Ii->
Ii->Ii
Ii->Ip
Ip->
Ip->Ii
Ip->Ip
Ii Ii->
Ii Ii->Ii
Ii Ii->Ip
Ii Ip->
Ii Ip->Ii
Ii Ip->Ip
Ip Ii->
Ip Ii->Ii
Ip Ii->Ip
Ip Ip->
Ip Ip->Ii
Ip Ip->Ip
Ii Ii Ii->
Ii Ii Ii->Ii
Ii Ii Ii->Ip
Ii Ii Ip->
Ii Ii Ip->Ii
Ii Ii Ip->Ip
Ii Ip Ii->
Ii Ip Ii->Ii
Ii Ip Ii->Ip
Ii Ip Ip->
Ii Ip Ip->Ii
Ii Ip Ip->Ip
Ip Ii Ii->
Ip Ii Ii->Ii
Ip Ii Ii->Ip
Ip Ii Ip->
Ip Ii Ip->Ii
Ip Ii Ip->Ip
Ip Ip Ii->
Ip Ip Ii->Ii
Ip Ip Ii->Ip
Ip Ip Ip->
Ip Ip Ip->Ii
Ip Ip Ip->Ip

# Four of them
Ii Ii Ii Ii->Ii
Ii Ii Ii Ip->Ii
Ii Ii Ip Ii->Ii
Ii Ii Ip Ip->Ii
Ii Ip Ii Ii->Ii
Ii Ip Ii Ip->Ii
Ii Ip Ip Ii->Ii
Ii Ip Ip Ip->Ii
Ip Ii Ii Ii->Ii
Ip Ii Ii Ip->Ii
Ip Ii Ip Ii->Ii
Ip Ii Ip Ip->Ii
Ip Ip Ii Ii->Ii
Ip Ip Ii Ip->Ii
Ip Ip Ip Ii->Ii
Ip Ip Ip Ip->Ii
Ip Ip Ip Ip->
Ip Ip Ip Ip->Ip
Ii Ii Ii Ii->

# Longer lists
Ip Ip Ip Ip Ip->Ii
Ip Ip Ii Ip Ip->Ii
Ip Ii Ip Ii Ip->Ii
Ip Ip Ip Ip Ii->Ii
Ii Ii Ii Ii Ii->Ii
Ii Ii Ii Ii Ii Ii->Ii
Ii Ii Ii Ii Ii Ii Ii Ii->Ii
Ii Ii Ii Ii Ii Ii Ii Ii Ii Ii Ii Ii->Ii
Ip Ip Ip Ip Ip->Ip
Ip Ip Ip Ip Ip Ip->Ip
Ip Ip Ip Ip Ip Ip Ip Ip->Ip
Ip Ip Ip Ip Ip Ip Ip Ip Ip Ip Ip Ip->Ip
Il->Il
Il Il->Il
Il Il Il Il Il Il->Il
Il Il Il Il Il Il Il Il->Il

# Narrow integers
I3->I3
I3u->I3u
Is->Is
Ip->Ib
Ii->Ib

# Floating point
->Nd
->Nf
Nd->
Ii->Nd
Ii Nd->Nd
Ip Nd->
Ip Nd->Ii
Ip Ii->Nd
Ip Ii Nd->Ii
Ii Nd Ii Nd->Nd
Nd Nd Nd Nd->Nd
Nd Nd Nd Nd Nd Nd Nd Nd->Nd
(Nd Nd)->(Nd Nd)
(Nd Nd) (Nd Nd)->(Nd Nd)

# printf and snprintf. The integers of an open ... travel as Ip.
S ... Ip->Ii
S ... Nd->Ii
S ... Ip Ip->Ii
S ... Ip Nd->Ii
S ... Nd Ip->Ii
S ... Nd Nd->Ii
S ... Ip Ip Ip->Ii
S ... Ii->Ii
S ... Ii Nd->Ii
Ip Iu S ... Ip->Ii
Ip Iu S ... Nd->Ii
Ip Iu S ... Ip Ip->Ii
Ip Iu S ... Ip Nd->Ii
Ip Iu S ... Nd Ip->Ii
Ip Iu S ... Nd Nd->Ii
Ip Iu S ... Ip Ip Ip->Ii
Ip Iu S ... Ii->Ii
Ip Iu S ... Ii Nd->Ii
Ip S ... Ip->Ii
Ip S ... Ip Ip->Ii
S Ii ... Ip->Ii
S Ii ... Ii->Ii
Ii Ii ... Ip->Ii
Ii Ip ... Ip->Ii

# Callbacks
Pu->
Pu->Ii
Pu->Ip
Pu Ii->
Pu Ii->Ii
Ii Pu->
Ii Pu->Ii
Pu Ip->
Pu Ip->Ii
Ip Pu->
Ip Pu->Ii
Nd Pu->Nd
Ii Ii Pu->Ii
Pu Ip Ip->Ii
Ip Ip Pu->Ii
Pu Ii Ip Ip->Ii
