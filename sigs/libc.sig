# The commonly used functions of the C library on Linux.
#
# Bytes that C only reads are [I3u], and bytes that it fills are Sb. Where C can allocate a result
# itself (realpath, getcwd), the buffer argument is Pz and the result is copied and freed.

target linux
library c

# Types

struct _IO_FILE
struct __dirstream
type FILE = $_IO_FILE
type DIR = $__dirstream
type div_t = (quot:Ii rem:Ii)
type ldiv_t = (quot:Il rem:Il)
type lldiv_t = (quot:Ill rem:Ill)
struct timespec = (tv_sec:Il tv_nsec:Il)
struct timeval = (tv_sec:Il tv_usec:Il)
struct tm = (
    tm_sec:Ii tm_min:Ii tm_hour:Ii tm_mday:Ii tm_mon:Ii tm_year:Ii tm_wday:Ii tm_yday:Ii tm_isdst:Ii
    tm_gmtoff:Il tm_zone:S
)
on x86_64 struct stat = (
    st_dev:Ilu st_ino:Ilu st_nlink:Ilu st_mode:Iiu st_uid:Iiu st_gid:Iiu Ii{_:32} st_rdev:Ilu
    st_size:Il st_blksize:Il st_blocks:Il st_atim:$timespec st_mtim:$timespec st_ctim:$timespec
    Il{_:64,_:64,_:64}
)
on aarch64 struct stat = (
    st_dev:Ilu st_ino:Ilu st_mode:Iiu st_nlink:Iiu st_uid:Iiu st_gid:Iiu st_rdev:Ilu Il{_:64}
    st_size:Il st_blksize:Ii Ii{_:32} st_blocks:Il st_atim:$timespec st_mtim:$timespec st_ctim:$timespec
    Ii{_:32,_:32}
)
# An entry may be shorter than this struct, so readdir gives its address and not a copy.
struct dirent = (d_ino:Ilu d_off:Il d_reclen:Isu d_type:I3u d_name:S{256})
struct utsname = (sysname:S{65} nodename:S{65} release:S{65} version:S{65} machine:S{65} domainname:S{65})
struct passwd = (pw_name:S pw_passwd:S pw_uid:Iiu pw_gid:Iiu pw_gecos:S pw_dir:S pw_shell:S)
struct rlimit = (rlim_cur:Ilu rlim_max:Ilu)
struct pollfd = (fd:Ii events:Is revents:Is)
struct sockaddr = (sa_family:Isu sa_data:[Ic;14])
struct addrinfo = (
    ai_flags:Ii ai_family:Ii ai_socktype:Ii ai_protocol:Ii ai_addrlen:Iiu
    ai_addr:*$sockaddr ai_canonname:S ai_next:*$addrinfo
)

# Constants

const EOF = -1
const SEEK_SET = 0
const SEEK_CUR = 1
const SEEK_END = 2
const O_RDONLY = 0
const O_WRONLY = 1
const O_RDWR = 2
const O_CREAT = 0100
const O_EXCL = 0200
const O_TRUNC = 01000
const O_APPEND = 02000
const O_NONBLOCK = 04000
const O_CLOEXEC = 02000000
on x86_64 const O_DIRECTORY = 0200000
on aarch64 const O_DIRECTORY = 040000
const F_OK = 0
const X_OK = 1
const W_OK = 2
const R_OK = 4
const S_IFMT = 0170000
const S_IFDIR = 0040000
const S_IFREG = 0100000
const S_IFLNK = 0120000
const PROT_NONE = 0
const PROT_READ = 1
const PROT_WRITE = 2
const MAP_SHARED = 1
const MAP_PRIVATE = 2
const MAP_ANONYMOUS = 0x20
const MAP_FAILED = (void *)-1
const CLOCK_REALTIME = 0
const CLOCK_MONOTONIC = 1
const LC_ALL = 6
const POLLIN = 1
const POLLOUT = 4
const AF_UNIX = 1
const AF_INET = 2
const AF_INET6 = 10
const SOCK_STREAM = 1
const SOCK_DGRAM = 2
const RLIMIT_NOFILE = 7
const _SC_PAGESIZE = 30
const _SC_NPROCESSORS_ONLN = 84
const SIGINT = 2
const SIGKILL = 9
const SIGTERM = 15
const EPERM = 1
const ENOENT = 2
const EINTR = 4
const EBADF = 9
const EAGAIN = 11
const ENOMEM = 12
const EACCES = 13
const EEXIST = 17
const EINVAL = 22
const EDOM = 33
const ERANGE = 34

# Globals

global stdin = *$FILE
global stdout = *$FILE
global stderr = *$FILE
global environ = *S

# Memory

function malloc = size:Iu->Ip
function calloc = count:Iu size:Iu->Ip
function realloc = block:Ip size:Iu->Ip
function aligned_alloc = alignment:Iu size:Iu->Ip
function posix_memalign = block:Ipo alignment:Iu size:Iu->Ii
function free = block:Ip->
function memcpy = to:Ip from:Ip size:Iu->Ip
function memmove = to:Ip from:Ip size:Iu->Ip
function memset = to:Ip byte:Ii size:Iu->Ip
function memcmp = a:[I3u] b:[I3u] size:Iu->Ii
function memchr = bytes:Ip byte:Ii size:Iu->Ip
function mmap = address:Ip size:Iu protection:Ii flags:Ii fd:Ii offset:Il->Ip
function munmap = address:Ip size:Iu->Ii
function mprotect = address:Ip size:Iu protection:Ii->Ii

# Strings and characters

function strlen = text:S->Iu
function strnlen = text:S most:Iu->Iu
function strcmp = a:S b:S->Ii
function strncmp = a:S b:S most:Iu->Ii
function strcasecmp = a:S b:S->Ii
function strncasecmp = a:S b:S most:Iu->Ii
function strcoll = a:S b:S->Ii
function strchr = text:S byte:Ii->S
function strrchr = text:S byte:Ii->S
function strstr = text:S wanted:S->S
function strpbrk = text:S bytes:S->S
function strspn = text:S bytes:S->Iu
function strcspn = text:S bytes:S->Iu
function strdup = text:S->Scm
function strndup = text:S most:Iu->Scm
function strerror = code:Ii->S
function strsignal = signal:Ii->S
function wcslen = text:Sw->Iu
function wcscmp = a:Sw b:Sw->Ii
function fnmatch = pattern:S name:S flags:Ii->Ii
function setlocale = category:Ii locale:S->S
function isalnum = c:Ii->Ii
function isalpha = c:Ii->Ii
function isdigit = c:Ii->Ii
function islower = c:Ii->Ii
function isprint = c:Ii->Ii
function ispunct = c:Ii->Ii
function isspace = c:Ii->Ii
function isupper = c:Ii->Ii
function isxdigit = c:Ii->Ii
function tolower = c:Ii->Ii
function toupper = c:Ii->Ii

# Numbers

function atoi = text:S->Ii
function atol = text:S->Il
function atof = text:S->Nd
function strtol = text:S end:So base:Ii->Il
function strtoul = text:S end:So base:Ii->Ilu
function strtoll = text:S end:So base:Ii->Ill
function strtoull = text:S end:So base:Ii->Illu
function strtof = text:S end:So->Nf
function strtod = text:S end:So->Nd
function strtold = text:S end:So->Nld
function abs = n:Ii->Ii
function labs = n:Il->Il
function llabs = n:Ill->Ill
function div = n:Ii d:Ii->$div_t
function ldiv = n:Il d:Il->$ldiv_t
function lldiv = n:Ill d:Ill->$lldiv_t
function rand = ->Ii
function srand = seed:Iiu->
function getrandom = buffer:Sb size:Iu flags:Iiu->I

# Sorting

function qsort = base:Ip count:Iu size:Iu compare:*(Ip Ip->Ii)->
function qsort_r = base:Ip count:Iu size:Iu compare:*(Ip Ip Pu->Ii) data:Pu->
function bsearch = key:Ip base:Ip count:Iu size:Iu compare:*(Ip Ip->Ii)->Ip

# Streams

function fopen = path:S mode:S->*$FILE
function fdopen = fd:Ii mode:S->*$FILE
function tmpfile = ->*$FILE
function fclose = stream:*$FILE->Ii
function popen = command:S mode:S->*$FILE
function pclose = stream:*$FILE->Ii
function fflush = stream:*$FILE->Ii
function fread = buffer:Sb size:Iu count:Iu stream:*$FILE->Iu
function fwrite = bytes:[I3u] size:Iu count:Iu stream:*$FILE->Iu
function fgetc = stream:*$FILE->Ii
function fputc = c:Ii stream:*$FILE->Ii
function fgets = buffer:Sb size:Ii stream:*$FILE->S
function fputs = text:S stream:*$FILE->Ii
function getline = line:Scmo capacity:Iuo stream:*$FILE->I
function fseek = stream:*$FILE offset:Il whence:Ii->Ii
function ftell = stream:*$FILE->Il
function rewind = stream:*$FILE->
function feof = stream:*$FILE->Ii
function ferror = stream:*$FILE->Ii
function fileno = stream:*$FILE->Ii
function getchar = ->Ii
function putchar = c:Ii->Ii
function puts = text:S->Ii
function perror = prefix:S->
function printf = format:S ...->Ii
function fprintf = stream:*$FILE format:S ...->Ii
function dprintf = fd:Ii format:S ...->Ii
function snprintf = buffer:Sb size:Iu format:S ...->Ii
function asprintf = text:Scmo format:S ...->Ii

# Files

function open = path:S flags:Ii ...->Ii
function close = fd:Ii->Ii
function read = fd:Ii buffer:Sb size:Iu->I
function write = fd:Ii bytes:[I3u] size:Iu->I
function pread = fd:Ii buffer:Sb size:Iu offset:Il->I
function pwrite = fd:Ii bytes:[I3u] size:Iu offset:Il->I
function lseek = fd:Ii offset:Il whence:Ii->Il
function ftruncate = fd:Ii size:Il->Ii
function fsync = fd:Ii->Ii
function fcntl = fd:Ii command:Ii ...->Ii
function ioctl = fd:Ii request:Ilu ...->Ii
function dup = fd:Ii->Ii
function dup2 = fd:Ii to:Ii->Ii
function pipe = ends:[Ii;2]o->Ii
function poll = fds:[$pollfd]r count:Ilu milliseconds:Ii->Ii
function isatty = fd:Ii->Ii
function stat = path:S status:$stat.o->Ii
function lstat = path:S status:$stat.o->Ii
function fstat = fd:Ii status:$stat.o->Ii
function access = path:S mode:Ii->Ii
function chmod = path:S mode:Iiu->Ii
function umask = mask:Iiu->Iiu
function rename = from:S to:S->Ii
function remove = path:S->Ii
function unlink = path:S->Ii
function symlink = target:S path:S->Ii
function readlink = path:S buffer:Sb size:Iu->I
function realpath = path:S Pz->Scm
function mkstemp = template:Sb->Ii
function mkdir = path:S mode:Iiu->Ii
function rmdir = path:S->Ii
function chdir = path:S->Ii
function getcwd = Pz size:Iu->Scm
function opendir = path:S->*$DIR
function readdir = directory:*$DIR->*$dirent
function closedir = directory:*$DIR->Ii

# Time

function time = Pz->Il
function clock = ->Il
function clock_gettime = clock:Ii now:$timespec.o->Ii
function gettimeofday = now:$timeval.o Pz->Ii
function difftime = end:Il start:Il->Nd
function gmtime_r = time:Ilr parts:$tm.o->$tm.r
function localtime_r = time:Ilr parts:$tm.o->$tm.r
function mktime = parts:$tm.r->Il
function timegm = parts:$tm.r->Il
function strftime = buffer:Sb size:Iu format:S parts:$tm.r->Iu
function strptime = text:S format:S parts:$tm.o->S
function sleep = seconds:Iiu->Iiu
function usleep = microseconds:Iiu->Ii
function nanosleep = duration:$timespec.r left:$timespec.o->Ii

# The process and its surroundings

function getenv = name:S->S
function setenv = name:S value:S overwrite:Ii->Ii
function unsetenv = name:S->Ii
function putenv = setting:Scu->Ii
function getpid = ->Ii
function getppid = ->Ii
function getuid = ->Iiu
function geteuid = ->Iiu
function getgid = ->Iiu
function getpwuid = uid:Iiu->$passwd.r
function getpwnam = name:S->$passwd.r
function uname = names:$utsname.o->Ii
function gethostname = buffer:Sb size:Iu->Ii
function sysconf = name:Ii->Il
function getrlimit = resource:Iiu limits:$rlimit.o->Ii
function system = command:S->Ii
function waitpid = pid:Ii status:Iio options:Ii->Ii
function kill = pid:Ii signal:Ii->Ii
function raise = signal:Ii->Ii
function exit = status:Ii->
function abort = ->

# Sockets

function htons = n:I4u->I4u
function ntohs = n:I4u->I4u
function htonl = n:I5u->I5u
function ntohl = n:I5u->I5u
function inet_pton = family:Ii text:S address:Sb->Ii
function inet_ntop = family:Ii address:[I3u] buffer:Sb size:Iiu->S
function getaddrinfo = node:S service:S hints:*$addrinfo list:*$addrinfo.o->Ii
function freeaddrinfo = list:*$addrinfo->
function gai_strerror = code:Ii->S
function socket = family:Ii type:Ii protocol:Ii->Ii
function socketpair = family:Ii type:Ii protocol:Ii ends:[Ii;2]o->Ii
function bind = fd:Ii address:Ip size:Iiu->Ii
function connect = fd:Ii address:Ip size:Iiu->Ii
function listen = fd:Ii backlog:Ii->Ii
function accept = fd:Ii address:Ip size:*Iiu->Ii
function send = fd:Ii bytes:[I3u] size:Iu flags:Ii->I
function recv = fd:Ii buffer:Sb size:Iu flags:Ii->I
function shutdown = fd:Ii how:Ii->Ii
